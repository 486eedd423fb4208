// Prints what importing quorlock loads, and what it adds to the process.
import { Session } from "node:inspector";

const footprint = () => [
  ...Reflect.ownKeys(globalThis).map(String),
  ...process.eventNames().map((event) => `${process.listenerCount(event)} on ${String(event)}`),
];

const before = footprint();
await import("quorlock");
const added = footprint().filter((entry) => !before.includes(entry));

const loaded = [];
const session = new Session();
session.connect();
session.on("Debugger.scriptParsed", ({ params }) =>
  loaded.push(...params.url.split("/node_modules/").slice(1)),
);
session.post("Debugger.enable");
console.log(JSON.stringify({ added, loaded }));
