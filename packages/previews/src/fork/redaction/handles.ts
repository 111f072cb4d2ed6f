import { Scratch, withRoomFor } from "./bytes.js";
import { ABSENT } from "./dictionary.js";
import { Obstacle } from "./errors.js";
import type { Matcher } from "./matcher.js";
import { createPermutation } from "./permutation.js";
import type { Shape } from "./shapes.js";
import type { Values } from "./values.js";

/** A dictionary id's handle. */
export type HandleOf = (id: number) => string;

const MOST_REJECTED_IN_A_ROW = 1_000_000;

/**
 * Deals out handles. Each value takes the next one from a secret shuffle of all that its shape
 * has, so no two values share one, and a handle is no function of the value that could be guessed.
 */
export class Handles {
  private readonly byShape = new Map<string, HandleOf>();
  private readonly scratch = new Scratch();

  constructor(
    private readonly values: Values,
    private readonly matcher: Matcher,
  ) {}

  of(shape: Shape): HandleOf {
    const handleOf = this.byShape.get(shape.name) ?? this.createDealer(shape);
    this.byShape.set(shape.name, handleOf);
    return handleOf;
  }

  private createDealer(shape: Shape): HandleOf {
    const shuffle = createPermutation(shape.size);
    // By id, 1 + the place of its handle in the shuffle.
    let places = new Uint32Array(this.values.dictionary.size);
    let dealt = 0;
    return (id) => {
      places = withRoomFor(places, id);
      if (places[id] !== 0) return shape.format(shuffle(places[id]! - 1));

      const last = Math.min(shape.size, dealt + MOST_REJECTED_IN_A_ROW);
      while (dealt < last) {
        const handle = shape.format(shuffle(dealt++));
        if (!this.isFree(handle)) continue;
        places[id] = dealt;
        return handle;
      }
      throw new Obstacle(
        `its type has room for ${shape.size} handles, too few for one per value that is itself no value from the source`,
        "Widen the column, lower the sample rate or exclude the table.",
      );
    };
  }

  private isFree(handle: string): boolean {
    const end = this.scratch.load(handle);
    const { bytes } = this.scratch;
    return (
      this.values.dictionary.find(bytes, 0, end) === ABSENT &&
      !this.matcher.findSubstring(bytes, 0, end) &&
      !this.matcher.holdsShortSecret(bytes, end)
    );
  }
}
