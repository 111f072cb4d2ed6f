import type { Definition } from "@holdfast/file-pipeline/plugin";
import { identity } from "./identity.js";
import { imageStages } from "./image-stages.js";
import { decode, encode, type Format, formatOf, HIGH_QUALITY, type Sharp } from "./images.js";

const POSITIONS = ["bottom-right", "bottom-left", "top-right", "top-left", "center"] as const;

type Settings = {
  text: string;
  position?: (typeof POSITIONS)[number];
  size?: number;
  opacity?: number;
};

const DEFAULTS = { position: "bottom-right", size: 4, opacity: 0.8 } as const;
const MIN_FONT_PIXELS = 10;
const CLEAR = { r: 0, g: 0, b: 0, alpha: 0 };

export const watermark: Definition<"processor"> = {
  ...identity("watermark", "Watermark", "Writes a line of text on an image."),
  kind: "processor",
  stages: imageStages({
    configSchema: {
      type: "object",
      additionalProperties: false,
      required: ["text"],
      properties: {
        text: { type: "string", title: "Text", pattern: "\\S", maxLength: 200 },
        position: {
          type: "string",
          title: "Position",
          enum: POSITIONS,
          default: DEFAULTS.position,
        },
        size: {
          type: "number",
          title: "Size",
          description: "The letters' height, in percent of the image's shorter side.",
          minimum: 1,
          maximum: 25,
          default: DEFAULTS.size,
        },
        opacity: {
          type: "number",
          title: "Opacity",
          minimum: 0.05,
          maximum: 1,
          default: DEFAULTS.opacity,
        },
      },
    },
    applies: (_config, { metadata }) => Boolean(formatOf(metadata) && metadata.width),
    edit: (config, sharp) => async (bytes, input) => {
      const { width, height, animated = false } = input.metadata;
      const settings = { ...DEFAULTS, ...(config as Settings) };
      const layer = await layerFor(sharp, settings, Number(width), Number(height), animated);
      const image = decode(sharp, bytes, input, animated).composite([layer]);
      if (input.metadata.alpha === false) image.removeAlpha();
      return encode(image, formatOf(input.metadata) as Format, HIGH_QUALITY);
    },
  }),
};

type Layer = Parameters<ReturnType<Sharp>["composite"]>[0][number];

async function layerFor(
  sharp: Sharp,
  settings: Required<Settings>,
  width: number,
  height: number,
  animated: boolean,
): Promise<Layer> {
  const shorter = Math.min(width, height);
  const margin = Math.floor(shorter / 50);
  const room = { width: width - 2 * margin, height: height - 2 * margin };
  const wanted = (shorter * settings.size) / 100;
  // A long text would otherwise be drawn far wider than the image, only to be shrunk.
  const fitting = (3 * room.width) / settings.text.length;
  const font = `sans ${Math.round(Math.max(MIN_FONT_PIXELS, Math.min(wanted, fitting)))}`;
  const label = await sharp({ text: { text: markup(settings), font, dpi: 72, rgba: true } })
    .resize({ ...room, fit: "inside", withoutEnlargement: true })
    .png()
    .toBuffer({ resolveWithObject: true });

  const spare = { across: width - label.info.width, down: height - label.info.height };
  const place = (free: number, start: string): number => {
    if (settings.position === "center") return Math.floor(free / 2);
    return settings.position.includes(start) ? margin : free - margin;
  };
  const left = place(spare.across, "left");
  const top = place(spare.down, "top");
  if (!animated) return { input: label.data, left, top };

  // sharp lays an animation's frames out one under the other, so a tile of their size meets each.
  const around = { left, top, right: spare.across - left, bottom: spare.down - top };
  const frame = sharp(label.data).extend({ ...around, background: CLEAR });
  return { input: await frame.toBuffer(), tile: true, gravity: "northwest" };
}

/** White on a dark band, which shows on any picture. The text is escaped, since this is markup. */
function markup({ text, opacity }: Required<Settings>): string {
  const line = text.replace(/\p{Cc}+/gu, " ").trim();
  const escaped = line.replace(/[&<>]/g, (character) => `&#${character.charCodeAt(0)};`);
  const ink = `foreground="white" fgalpha="${Math.round(opacity * 100)}%"`;
  const band = `background="black" bgalpha="${Math.round(opacity * 50)}%"`;
  return `<span ${ink} ${band}>${escaped}</span>`;
}
