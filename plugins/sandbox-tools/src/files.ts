import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { textResult, type Tool, type ToolResult } from "@holdfast/agent-hooks/plugin";
import type { Sandbox } from "@holdfast/sandbox/plugin";
import { MAX_LINES, pageOf } from "./page.js";
import type { WithSandbox } from "./with-sandbox.js";

const MAX_FILE_BYTES = 32 * 1024 * 1024;
// 5,000,000 characters of base64, which is what a tool's result may hold.
const MAX_IMAGE_BYTES = 3_750_000;
const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

const PATH = {
  type: "string",
  minLength: 1,
  description: "A file in the sandbox. A relative path starts at the workspace.",
} as const;

const READ_PARAMETERS = {
  type: "object",
  properties: {
    path: PATH,
    offset: { type: "integer", minimum: 1, description: "The first line to give, from 1." },
    limit: { type: "integer", minimum: 1, description: `How many lines, up to ${MAX_LINES}.` },
  },
  required: ["path"],
  additionalProperties: false,
} as const;

const WRITE_PARAMETERS = {
  type: "object",
  properties: { path: PATH, content: { type: "string", description: "The file's whole text." } },
  required: ["path", "content"],
  additionalProperties: false,
} as const;

export function readTool(withSandbox: WithSandbox): Tool<typeof READ_PARAMETERS> {
  return {
    name: "read",
    label: "Read a file",
    description:
      "Reads a text file or an image in your sandbox's workspace. Long text comes in pages, " +
      "each of which ends with the offset of the next.",
    parameters: READ_PARAMETERS,
    async execute(_id, { path, offset, limit }, signal) {
      const bytes = await withSandbox(signal, (sandbox) => readWhole(sandbox, path, signal));
      const text = legacyHookDecode(bytes);
      if (text.includes("\0")) return binaryResult(path, bytes);
      const { text: shown, ...position } = pageOf(text, offset, limit);
      return textResult(shown || "[The file is empty.]", { path, ...position });
    },
  };
}

async function readWhole({ fs }: Sandbox, filePath: string, signal: AbortSignal): Promise<Buffer> {
  try {
    return await fs.readFile({ filePath, maxBytes: MAX_FILE_BYTES, signal });
  } catch (error) {
    // Asked only now, since each question is a round trip to a remote sandbox.
    const found = await fs.stat({ filePath, signal }).catch(() => undefined);
    if (found?.type === "directory") {
      throw new Error(`${filePath} is a directory. List it with exec.`, { cause: error });
    }
    if (found && found.size > MAX_FILE_BYTES) {
      const problem = `${filePath} has ${found.size} bytes, and read takes ${MAX_FILE_BYTES}.`;
      throw new Error(`${problem} Take a part of it with exec.`, { cause: error });
    }
    throw error;
  }
}

async function binaryResult(path: string, bytes: Buffer): Promise<ToolResult> {
  const { fileTypeFromBuffer } = await import("file-type");
  const mimeType = (await fileTypeFromBuffer(bytes))?.mime ?? "application/octet-stream";
  const details = { path, mimeType, size: bytes.length };
  const facts = `${path} is ${mimeType}, ${bytes.length} bytes`;
  if (!IMAGE_TYPES.includes(mimeType)) {
    return textResult(`[${facts}. It is not text, so examine it with exec.]`, details);
  }
  if (bytes.length > MAX_IMAGE_BYTES) {
    return textResult(`[${facts}. To see it, scale it below ${MAX_IMAGE_BYTES} bytes.]`, details);
  }
  const image = { type: "image", mimeType, data: bytes.toString("base64") } as const;
  return { content: [{ type: "text", text: `[${facts}.]` }, image], details };
}

export function writeTool(withSandbox: WithSandbox): Tool<typeof WRITE_PARAMETERS> {
  return {
    name: "write",
    label: "Write a file",
    description:
      "Creates or replaces a text file in your sandbox's workspace, and any missing directories.",
    parameters: WRITE_PARAMETERS,
    async execute(_id, { path, content }, signal) {
      const data = Buffer.from(content);
      await withSandbox(signal, ({ fs }) =>
        fs.writeFile({ filePath: path, data, mkdir: true, signal }),
      );
      return textResult(`Wrote ${data.length} bytes to ${path}.`, { path, size: data.length });
    },
  };
}
