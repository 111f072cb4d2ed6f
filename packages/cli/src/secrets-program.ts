import type { Command } from "commander";
import type { RotateOptions } from "./commands/secrets.js";
import { example } from "./program-parts.js";

export function addSecretsCommands(program: Command): Command {
  const secrets = example(program.command("secrets"), "secrets rotate");
  secrets.description("manage the key that stored secrets are encrypted with");

  example(secrets.command("rotate"), "secrets rotate")
    .summary("encrypt every stored secret under a new key")
    .description(
      "Encrypt every stored secret under a new key. If the key comes from HOLDFAST_SECRET_KEY, " +
        "stop the host and give the new one in HOLDFAST_NEW_SECRET_KEY. " +
        "Replicas on PostgreSQL can run on, if they were started with both.",
    )
    .option("--forget-unreadable", "erase the secrets that cannot be read, as when the key is lost")
    .action(async (_, command: Command) => {
      const { rotate } = await import("./commands/secrets.js");
      await rotate(command.optsWithGlobals<RotateOptions>());
    });
  return program;
}
