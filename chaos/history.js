/** The holds of a run, as their holders reported them on the machine's one monotonic clock. */
export class History {
  /** A hold lasts `from` its first statement `to` its release, or else as far as `remainingMs` promised. */
  holds = [];
  /** What the holders themselves saw go wrong. */
  complaints = [];
  counts = { lost: 0, written: 0, fencedOff: 0 };

  /** Records the workload of `replica`. Call the result just before telling it to `process.exit()`. */
  follow(replica, node) {
    const open = new Map();
    let exitAt = Infinity;
    replica.on("event", ({ type, at, id, ...data }) => {
      // The history is the record; a long run need not keep every event too.
      replica.events.length = 0;
      const hold = open.get(id);
      if (type === "enter") {
        open.set(id, { node, ...data });
        this.holds.push(open.get(id));
      } else if (type === "promise") {
        hold.to = Math.max(hold.to, data.to);
      } else if (type === "leave") {
        hold.to = Math.min(hold.to, at);
        open.delete(id);
      } else if (type === "complaint") {
        this.complaints.push(`${node}: ${data.text}`);
      } else if (type in this.counts) {
        this.counts[type]++;
      }
    });
    replica.exited.then(() => {
      for (const hold of open.values()) hold.to = Math.max(hold.from, Math.min(hold.to, exitAt));
    });
    return (at) => {
      exitAt = at;
    };
  }

  violations() {
    return [...this.complaints, ...checkHolds(this.holds)];
  }
}

const describe = ({ node, mode, token, from, to }) =>
  `${node} (${mode}, token ${token}, ${from.toFixed(2)} to ${to.toFixed(2)} ms)`;

/** Every breach of exclusion or token order, as a sentence. */
export function checkHolds(holds) {
  const byName = new Map();
  for (const hold of [...holds].sort((a, b) => a.from - b.from)) {
    if (!byName.has(hold.name)) byName.set(hold.name, []);
    byName.get(hold.name).push(hold);
  }
  return [...byName].flatMap(([name, ofName]) => {
    const misordered = ofName[0].limit > 1 ? misorderedSeats(ofName) : misorderedTokens(ofName);
    return [
      ...overlaps(ofName).map((group) => `Overlap on ${name}: ${group.map(describe).join(" with ")}`),
      ...misordered.map((pair) => `Token out of order on ${name}: ${pair.map(describe).join(" then ")}`),
    ];
  });
}

function overlaps(holds) {
  const found = [];
  let inside = [];
  for (const hold of holds) {
    inside = [...inside.filter(({ to }) => to > hold.from), hold];
    if (inside.length > hold.limit && inside.some(({ mode }) => mode === "exclusive")) found.push(inside);
  }
  return found;
}

const greater = (best, hold) => (best && best.token > hold.token ? best : hold);

function misorderedTokens(holds) {
  const found = [];
  let greatest;
  let greatestExclusive;
  for (const hold of holds) {
    const bar = hold.mode === "exclusive" ? greatest : greatestExclusive;
    if (bar && hold.token <= bar.token) found.push([bar, hold]);
    greatest = greater(greatest, hold);
    if (hold.mode === "exclusive") greatestExclusive = greater(greatestExclusive, hold);
  }
  return found;
}

/** A semaphore's holders run side by side, so one is surely earlier only if it began before the other asked. */
function misorderedSeats(holds) {
  const found = [];
  const byToken = new Map();
  let greatest;
  let begun = 0;
  for (const hold of [...holds].sort((a, b) => a.askedAt - b.askedAt)) {
    while (holds[begun]?.from < hold.askedAt) greatest = greater(greatest, holds[begun++]);
    if (byToken.has(hold.token)) found.push([byToken.get(hold.token), hold]);
    else if (greatest && hold.token <= greatest.token) found.push([greatest, hold]);
    byToken.set(hold.token, hold);
  }
  return found;
}
