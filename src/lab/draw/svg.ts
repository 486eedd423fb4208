type Attributes = Record<string, string | number | undefined>;

/** Okabe and Ito's palette, which colour-blind readers can tell apart. */
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333"];

export const INK = "#1f2328";
export const FAINT = "#d0d7de";

export function colour(index: number): string {
  return COLOURS[index % COLOURS.length] as string;
}

export function escapeText(text: string): string {
  return text.replace(/\p{Cc}/gu, " ").replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** `inner` is markup; attribute values are escaped. */
export function element(name: string, attributes: Attributes, inner = ""): string {
  const written = Object.entries(attributes).map(([key, value]) => {
    if (value === undefined) return "";
    return ` ${key}="${typeof value === "number" ? Math.round(value * 10) / 10 : escapeText(value)}"`;
  });
  return inner ? `<${name}${written.join("")}>${inner}</${name}>` : `<${name}${written.join("")}/>`;
}

export function text(x: number, y: number, content: string, attributes: Attributes = {}): string {
  return element("text", { x, y, ...attributes }, escapeText(content));
}

export function tooltip(content: string): string {
  return element("title", {}, escapeText(content));
}

export function picture(width: number, height: number, title: string, parts: readonly string[]): string {
  const frame = {
    xmlns: "http://www.w3.org/2000/svg",
    width,
    height,
    viewBox: `0 0 ${width} ${height}`,
    role: "img",
  };
  const font = { "font-family": "system-ui, sans-serif", "font-size": 12, fill: INK };
  const head = [
    tooltip(title),
    element("rect", { width, height, fill: "#ffffff" }),
    text(16, 26, title, { "font-size": 15, "font-weight": 600 }),
  ];
  return `${element("svg", { ...frame, ...font }, `\n${[...head, ...parts].join("\n")}\n`)}\n`;
}
