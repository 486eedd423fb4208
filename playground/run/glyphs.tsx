import { inTurn, SHAPES } from "../../src/lab/draw/palette.js";
import { at, type Point } from "../parts/geometry.js";
import type { Frame } from "./frame.js";

interface Props {
  frame: Frame;
  type: string;
}

/** A message type's shape at each spot. Once the shapes run out they are hollow. */
export function Glyphs({ frame: { types, colourOf }, type, spots }: Props & { spots: readonly Point[] }) {
  const index = types.indexOf(type);
  const shape = inTurn(SHAPES, index);
  return (
    <path
      class="glyphs"
      d={spots.map((spot) => `M${at(spot)}${shape}`).join("")}
      stroke={colourOf(type)}
      fill={index < SHAPES.length ? colourOf(type) : "none"}
    />
  );
}

/** The key to a type's shape and colour, beside its name. */
export function Swatch(props: Props) {
  return (
    <svg class="swatch" viewBox="-6.5 -6.5 13 13" aria-hidden="true">
      <Glyphs {...props} spots={[{ x: 0, y: 0 }]} />
    </svg>
  );
}
