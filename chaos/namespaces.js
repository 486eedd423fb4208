import { execFileSync } from "node:child_process";

const ip = (args, input) => execFileSync("ip", args, { input, stdio: "pipe" });
const hostOf = (node) => `10.77.0.${node + 1}`;

/** A network namespace for each node, joined by a bridge in one more. Nothing leads out of them. */
export function createNamespaces(nodeCount, cleanUp) {
  const create = (suffix) => {
    const name = `quorlock-${process.pid}-${suffix}`;
    ip(["netns", "add", name]);
    cleanUp(() => ip(["netns", "delete", name]));
    return name;
  };
  const configure = (name, ...lines) => ip(["-n", name, "-batch", "-"], lines.join("\n"));
  const hub = create("hub");
  configure(hub, "link add name switch type bridge", "link set dev switch up");
  const nodes = Array.from({ length: nodeCount }, (_, node) => node);
  const names = nodes.map((node) => {
    const name = create(node);
    configure(
      hub,
      `link add name port${node} type veth peer name eth0 netns ${name}`,
      `link set dev port${node} master switch up`,
    );
    configure(name, `address add ${hostOf(node)}/24 dev eth0`, "link set dev eth0 up", "link set dev lo up");
    return name;
  });

  const filtered = new Set();
  const nft = (node, script) => ip(["netns", "exec", names[node], "nft", "-f", "-"], script);
  const filter = (node, rule) => {
    filtered.add(node);
    nft(node, `table ip chaos {\n chain input {\n type filter hook input priority 0\n ${rule}\n }\n}\n`);
  };
  const deafen = (listeners, speakers) => {
    for (const node of listeners) filter(node, `ip saddr { ${speakers.map(hostOf)} } drop`);
  };
  const split = (random) => {
    const [first, ...rest] = nodes.map((node) => [random.next(), node]).sort(([a], [b]) => a - b);
    const cut = random.below(Math.floor(nodeCount / 2));
    return [[first, ...rest.slice(0, cut)], rest.slice(cut)].map((side) => side.map(([, node]) => node));
  };

  return {
    addressOf: (node) => `${hostOf(node)}:7400`,
    launchOf: (node) => ({ wrapper: ["ip", "netns", "exec", names[node]] }),
    faults: {
      partition(random) {
        const [few, many] = split(random);
        deafen(few, many);
        deafen(many, few);
      },
      "one-way partition"(random) {
        const sides = split(random);
        deafen(...(random.chance(0.5) ? sides : sides.reverse()));
      },
      "packet loss"(random) {
        const rule = `iifname eth0 numgen random mod 100 < ${5 + random.below(45)} drop`;
        for (const node of random.pick([nodes, ...split(random)])) filter(node, rule);
      },
      "connection resets"(random) {
        filter(random.pick(nodes), "iifname eth0 meta l4proto tcp reject with tcp reset");
      },
    },
    heal() {
      for (const node of filtered) nft(node, "delete table ip chaos\n");
      filtered.clear();
    },
  };
}
