import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { readPackage, root, workspacePackages } from "../workspace.mjs";

const FOLDER = join(root, "tarballs");

/** Every package that is packed: those in `packages`, and the bundled plugins. */
export function packedPackages() {
  return [...workspacePackages(), ...workspacePackages(root, "plugins")];
}

function npmPack(cwd, ...flags) {
  const args = ["pack", "--json", "--ignore-scripts", "--pack-destination", FOLDER, ...flags];
  return JSON.parse(execFileSync("npm", args, { cwd, encoding: "utf8", maxBuffer: 2 ** 26 }));
}

/** Our packages that `name` cannot be installed without, however indirectly. */
function needsOf(name, manifests) {
  const found = new Set([name]);
  for (const each of found) {
    const direct = Object.keys(manifests.get(each).dependencies ?? {});
    for (const dependency of direct) if (manifests.has(dependency)) found.add(dependency);
  }
  return [...found].slice(1);
}

/** Packs each built package into `tarballs`, beside an index and the installer that reads it. */
export function packWorkspaces() {
  rmSync(FOLDER, { recursive: true, force: true });
  mkdirSync(FOLDER);
  const reports = npmPack(root, "--workspaces");
  const packed = packedPackages().map((workspace) => {
    const { filename, files } = reports.find(({ name }) => name === workspace.manifest.name);
    return { ...workspace, file: filename, paths: files.map(({ path }) => path) };
  });

  const manifests = new Map(packed.map(({ manifest }) => [manifest.name, manifest]));
  const index = Object.fromEntries(
    packed.map(({ manifest: { name }, file }) => [name, { file, needs: needsOf(name, manifests) }]),
  );
  writeFileSync(join(FOLDER, "index.json"), `${JSON.stringify(index, null, 2)}\n`);
  cpSync(new URL("installer.mjs", import.meta.url), join(FOLDER, "install.mjs"));
  return packed;
}

/** The dashboard and the bundled plugins, which the command finds by name and reads from disk. */
export function isReadFromDisk({ dir, folder }) {
  return folder === "control-ui" || dir === join(root, "plugins", folder);
}

/** Makes the command in `tree` need no other package of ours. */
export function completeCommand(tree, packed) {
  for (const { dir, manifest, paths } of packed.filter(isReadFromDisk)) {
    const target = join(tree, "packages/cli/dist/node_modules", manifest.name);
    for (const path of paths) cpSync(join(dir, path), join(target, path));
  }
}

/** Also packs the root, which gives what an install from git does. */
export function packEverything() {
  const packed = packWorkspaces();
  const tree = mkdtempSync(join(tmpdir(), "holdfast-pack-"));
  try {
    for (const path of ["README.md", "LICENSE", ...readPackage(root).files]) {
      cpSync(join(root, path), join(tree, path), { recursive: true });
    }
    // Its scripts and workspaces are not in the tarball.
    const manifest = { ...readPackage(root), scripts: undefined, workspaces: undefined };
    writeFileSync(join(tree, "package.json"), JSON.stringify(manifest, null, 2));
    completeCommand(tree, packed);
    const [{ filename }] = npmPack(tree);
    return { folder: FOLDER, packed, command: join(FOLDER, filename) };
  } finally {
    rmSync(tree, { recursive: true, force: true });
  }
}
