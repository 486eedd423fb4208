import { once } from "node:events";
import { connect, createServer } from "node:net";

function parse(address) {
  const [host, port] = address.split(":");
  return { host, port: Number(port), noDelay: true };
}

/** Stands at a voter's listed address. To TCP's users, lost packets are a stream that stalls until they get through. */
export async function startProxy(listed, target) {
  const links = new Set();
  let isCut = false;
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect(parse(target));
    const link = { sockets: [near, far], isSpared: false, stalled: [] };
    const deliver = (step) => (isCut && !link.isSpared ? link.stalled.push(step) : step());
    links.add(link);
    for (const [from, to] of [link.sockets, [far, near]]) {
      from.on("data", (bytes) => deliver(() => to.write(bytes)));
      from.on("error", () => {});
      from.on("close", () =>
        deliver(() => {
          to.destroySoon();
          if (to.destroyed) links.delete(link);
        }),
      );
    }
  });
  await once(server.listen(parse(listed)), "listening");
  const reset = () => {
    for (const { sockets } of links) for (const socket of sockets) socket.destroy();
  };
  return {
    /** Breaks every connection. */
    reset,
    /** The connections that are open now stay out of later cuts. */
    spare() {
      for (const link of links) link.isSpared = true;
    },
    cut() {
      isCut = true;
    },
    heal() {
      isCut = false;
      for (const { stalled } of links) for (const step of stalled.splice(0)) step();
    },
    close() {
      server.close();
      reset();
    },
  };
}
