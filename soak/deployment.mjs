import { randomBytes } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { findPostgres, launchPostgres } from "../test-support/postgres-server.mjs";
import { findSeaweed, INSTALL_SEAWEED, launchSeaweed } from "../test-support/seaweed-server.mjs";
import { launchSshd } from "../test-support/sshd-server.mjs";
import { configFor } from "./config.mjs";
import { launchModel } from "./model.mjs";
import { Replica } from "./replica.mjs";

const SSHD = "/usr/sbin/sshd";
const SHOP = `
  CREATE TABLE customers (id int PRIMARY KEY, email text);
  CREATE TABLE orders (id int PRIMARY KEY, customer int REFERENCES customers);
  INSERT INTO customers SELECT n, 'customer' || n || '@shop.example' FROM generate_series(1, 500) n;
  INSERT INTO orders SELECT n, 1 + n % 500 FROM generate_series(1, 2000) n;`;

/** Three replicas that share no disk, and the servers that they share, all on loopback. */
export class Deployment {
  token = randomBytes(32).toString("hex");
  webhookSecret = randomBytes(32).toString("hex");
  secretKey = randomBytes(32).toString("hex");
  replicas = [];
  #report;

  constructor(dir, report) {
    this.dir = dir;
    this.remoteRoot = join(dir, "remote");
    this.#report = report;
  }

  async start() {
    const postgres = findPostgres() ?? missing("PostgreSQL", "sudo apt-get install postgresql");
    const weed = findSeaweed() ?? missing("SeaweedFS", INSTALL_SEAWEED);
    if (!existsSync(SSHD)) missing("sshd", "sudo apt-get install openssh-server");

    this.postgres = await launchPostgres(postgres, { settings: { autovacuum: "on" } });
    this.seaweed = await launchSeaweed(weed);
    this.sshd = await launchSshd(SSHD);
    this.model = await launchModel(this.#report);
    this.s3 = this.seaweed.config();
    for (const name of ["holdfast", "shop"]) await this.query(`CREATE DATABASE ${name}`);
    await this.query("REVOKE CONNECT ON DATABASE holdfast, shop FROM PUBLIC");
    await this.query(SHOP, "shop");

    const configFile = join(this.dir, "holdfast.config.json5");
    writeFileSync(configFile, JSON.stringify(configFor(this), null, 2));
    const { dir, token, secretKey } = this;
    const settings = { dir, token, secretKey, configFile, onCrash: this.#report.finding };
    this.replicas = [1, 2, 3].map((number) => new Replica(`replica-${number}`, settings));
    await Promise.all(this.replicas.map((replica) => replica.start()));
  }

  async query(sql, database) {
    const client = new pg.Client(this.postgres.url(database));
    await client.connect();
    return (await client.query(sql).finally(() => client.end())).rows;
  }

  /** The names of the objects in a folder of the bucket. */
  async objectsIn(folder) {
    const names = [];
    for (;;) {
      const prefix = `${this.s3.prefix}/${folder}/`;
      const query = new URLSearchParams({ prefix, marker: names.at(-1) ?? "" });
      const page = await (await this.seaweed.request(`/${this.s3.bucket}?${query}`)).text();
      names.push(...[...page.matchAll(/<Key>(.*?)<\/Key>/g)].map(([, name]) => name));
      if (!page.includes("<IsTruncated>true<")) return names;
    }
  }

  async stop() {
    for (const replica of this.replicas) await replica.end("SIGKILL");
    for (const server of [this.model, this.sshd, this.seaweed, this.postgres]) await server?.stop();
  }
}

function missing(program, remedy) {
  throw new Error(`${program} is missing. Install it with: ${remedy}`);
}
