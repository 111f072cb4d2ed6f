import { HoldfastError } from "@holdfast/registry-core";
import type { InstanceServices } from "../types/services.js";

/** Plugins read `sharp` without awaiting, so it is loaded before their instance starts. */
export async function loadImages(): Promise<InstanceServices["images"]> {
  try {
    return { sharp: (await import("sharp")).default };
  } catch (cause) {
    return {
      get sharp(): never {
        const remedy = "Install it with `npm install sharp`.";
        const problem = 'This plugin needs the package "sharp", which could not be loaded.';
        throw new HoldfastError("SHARP_MISSING", problem, { remedy, cause });
      },
    };
  }
}
