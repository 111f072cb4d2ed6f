import type { Config, Definition } from "@holdfast/file-pipeline/plugin";
import { PluginError } from "@holdfast/instance-services/plugin";
import { identity } from "./identity.js";
import { imageStages } from "./image-stages.js";
import { decode, encode, type Format, formatOf, type ImageInput } from "./images.js";

type Fit = "inside" | "outside" | "cover" | "contain" | "fill";
type Settings = {
  width?: number;
  height?: number;
  fit?: Fit;
  format?: Format | "jpg";
  quality?: number;
  enlarge?: boolean;
};

interface Size {
  width: number;
  height: number;
}

interface Plan {
  /** Of one frame of the result. */
  size: Size;
  /** Missing if the picture keeps its size. */
  fit: "fill" | "cover" | "contain" | undefined;
  format: Format;
  animated: boolean;
  quality: number | undefined;
  enlarge: boolean;
}

const CLEAR = { r: 255, g: 255, b: 255, alpha: 0 };

const PARAMS = {
  width: { type: "integer", title: "Width", minimum: 1 },
  height: { type: "integer", title: "Height", minimum: 1 },
  fit: {
    type: "string",
    title: "Fit",
    description: "How the image meets a width and a height. Without it, inside.",
    enum: ["inside", "outside", "cover", "contain", "fill"],
  },
  format: { type: "string", title: "Format", enum: ["jpeg", "jpg", "png", "webp", "avif", "gif"] },
  quality: { type: "integer", title: "Quality", minimum: 1, maximum: 100 },
} as const;

export const resize: Definition<"processor"> = {
  ...identity("resize", "Resize and convert", "Scales an image, or changes its format."),
  kind: "processor",
  stages: imageStages({
    configSchema: {
      type: "object",
      additionalProperties: false,
      properties: { ...PARAMS, enlarge: { type: "boolean", title: "Enlarge small images" } },
    },
    paramsSchema: { type: "object", additionalProperties: false, properties: PARAMS },
    applies: (config, input) => planFor(config, input) !== undefined,
    edit: (config, sharp) => async (bytes, input) => {
      const { size, fit, format, animated, quality, enlarge } = planFor(config, input) as Plan;
      const image = decode(sharp, bytes, input, animated);
      if (animated) refuseIfTooLarge(size, (await image.metadata()).pages ?? 1, input);
      if (fit) {
        const withoutEnlargement = fit === "contain" && !enlarge;
        const background = format === "jpeg" ? "white" : CLEAR;
        image.resize({ ...size, fit, withoutEnlargement, background });
      }
      return encode(image, format, quality);
    },
  }),
};

/** Nothing if the file is no image, or is already as asked. A parameter wins over the config. */
function planFor(config: Readonly<Config>, input: ImageInput): Plan | undefined {
  const { metadata, params } = input;
  const own = formatOf(metadata);
  if (!own || !metadata.width || !metadata.height) return undefined;
  const source = { width: metadata.width, height: metadata.height };
  const settings = { ...config, ...params } as Settings;

  const asked = settings.format === "jpg" ? "jpeg" : (settings.format ?? own);
  // A setting that was made for every image must not freeze an animation. A request may.
  const format = metadata.animated && !hasFrames(asked) && !params.format ? own : asked;
  const quality = format === "png" || format === "gif" ? undefined : settings.quality;
  const size = sizeFor(source, settings);
  const keepsSize = size.width === source.width && size.height === source.height;
  if (keepsSize && format === own && quality === undefined) return undefined;

  refuseIfTooLarge(size, 1, input);
  const cropsOrPads = settings.fit === "cover" || settings.fit === "contain";
  const fit = cropsOrPads && settings.width && settings.height ? settings.fit : "fill";
  return {
    size,
    fit: keepsSize ? undefined : (fit as Plan["fit"]),
    format,
    animated: metadata.animated === true && hasFrames(format),
    quality,
    enlarge: settings.enlarge === true,
  };
}

function hasFrames(format: Format): boolean {
  return format === "gif" || format === "webp";
}

function sizeFor(source: Size, { width, height, fit = "inside", enlarge }: Settings): Size {
  const mostScale = enlarge ? Infinity : 1;
  if (width && height && fit === "contain") return { width, height };
  if (width && height && (fit === "cover" || fit === "fill")) {
    // A box larger than the picture shrinks, and keeps its proportions.
    const room = enlarge ? 1 : Math.min(1, source.width / width, source.height / height);
    return scaled({ width, height }, room);
  }
  const scales = [width && width / source.width, height && height / source.height];
  const given = scales.filter((scale) => scale !== undefined);
  if (given.length === 0) return source;
  const scale = fit === "outside" ? Math.max(...given) : Math.min(...given);
  return scaled(source, Math.min(scale, mostScale));
}

function scaled({ width, height }: Size, scale: number): Size {
  const side = (length: number): number => Math.max(1, Math.round(length * scale));
  return { width: side(width), height: side(height) };
}

function refuseIfTooLarge({ width, height }: Size, frames: number, { limits }: ImageInput): void {
  const { maxDimension, maxPixels } = limits;
  if (Math.max(width, height) <= maxDimension && width * height * frames <= maxPixels) return;
  const size = `${width} by ${height} pixels${frames > 1 ? ` in each of ${frames} frames` : ""}`;
  const limit = `${maxDimension} a side and ${maxPixels} in all`;
  throw new PluginError("INVALID_INPUT", `The image would have ${size}; the limits are ${limit}.`);
}
