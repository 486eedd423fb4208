import { spawn } from "node:child_process";
import { EventEmitter } from "node:events";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const REPLICA_SCRIPT = fileURLToPath(new URL("../fixtures/replica.js", import.meta.url));

/** A frozen child cannot notice that its parent was killed, so on Linux the kernel is asked to end it. */
export const dieWithParent = (signal) =>
  existsSync("/usr/bin/setpriv") ? ["/usr/bin/setpriv", "--pdeathsig", signal] : [];

/** The same clock as the `at` of every event. */
export const now = () => Number(process.hrtime.bigint()) / 1e6;

/** For a promise that its test may never await, because it kills the process. */
function optional(promise) {
  promise.catch(() => {});
  return promise;
}

/** A real process that has imported the built package, under remote control. Emits "event" for each `say`. */
export class Replica extends EventEmitter {
  events = [];
  isAlive = true;
  #child;
  #calls = new Map();
  #lastId = 0;

  /** `wrapper` is a command that execs Node, such as `ip netns exec`. */
  constructor({ script = REPLICA_SCRIPT, wrapper = [], nodeArgs = [], env = {} } = {}) {
    super().setMaxListeners(0);
    const [program, ...args] = [...dieWithParent("KILL"), ...wrapper, process.execPath, ...nodeArgs, script];
    this.#child = spawn(program, args, {
      stdio: ["ignore", "inherit", "inherit", "ipc"],
      env: { ...process.env, ...env },
    });
    this.pid = this.#child.pid;
    this.#child.on("message", (message) => this.#receive(message));
    this.exited = new Promise((resolve) => {
      this.#child.on("close", (code, signal) => {
        this.isAlive = false;
        for (const { reject } of this.#calls.values()) reject(this.#gone());
        resolve({ code, signal, at: now() });
      });
    });
  }

  /** Runs `action(app, ...args)` over there. It travels as text, so it can use nothing from around it. */
  run(action, ...args) {
    return optional(
      new Promise((resolve, reject) => {
        if (!this.isAlive) return reject(this.#gone());
        this.#calls.set(++this.#lastId, { resolve, reject });
        this.#send({ call: this.#lastId, source: String(action), args });
      }),
    );
  }

  /** Resolves `app.told(name)`. */
  tell(name) {
    this.#send({ tell: name });
  }

  all(type) {
    return this.events.filter((event) => event.type === type);
  }

  /** The first `app.say(type)` that passes `test`, past or future. */
  said(type, test = () => true) {
    const matches = (event) => event.type === type && test(event);
    return optional(
      new Promise((resolve, reject) => {
        const past = this.events.find(matches);
        if (past) return resolve(past);
        const listener = (event) => {
          if (!matches(event)) return;
          this.off("event", listener);
          resolve(event);
        };
        this.on("event", listener);
        this.exited.then(() => reject(this.#gone()));
      }),
    );
  }

  /** Requests a lock and keeps it until `release()`, which gives the time at which the callback ended. */
  hold(name, options = {}) {
    const id = ++this.#lastId;
    const settled = this.run(holdUntilTold, id, name, options);
    const event = (type) => this.said(type, (candidate) => candidate.id === id);
    return {
      settled,
      entered: optional(Promise.race([event("entered"), settled])),
      lost: event("lost"),
      isHeld: () => this.run((app, id) => app.holds.get(id)?.held ?? false, id),
      release: () => {
        this.tell(`release ${id}`);
        return settled;
      },
    };
  }

  /** Stops its manager or voter cleanly, then lets the process end by itself. */
  async stop() {
    await this.run((app) => (app.locks ?? app.voter).close());
    return this.letExit();
  }

  /** From here on, only the application's own work keeps the process alive. */
  letExit() {
    this.run(() => process.channel.unref());
    return this.exited;
  }

  kill() {
    this.#child.kill("SIGKILL");
    return this.exited;
  }

  freeze() {
    this.#child.kill("SIGSTOP");
  }

  thaw() {
    this.#child.kill("SIGCONT");
  }

  #send(message) {
    // A write to a dead child fails here, and its calls reject when it has closed.
    this.#child.send(message, () => {});
  }

  #receive({ event, call, value, error }) {
    if (event) {
      this.events.push(event);
      this.emit("event", event);
      return;
    }
    const { resolve, reject } = this.#calls.get(call);
    this.#calls.delete(call);
    if (error) reject(Object.assign(new Error(), error));
    else resolve(value);
  }

  #gone() {
    return new Error(`Process ${this.pid} has ended (${this.#child.signalCode ?? this.#child.exitCode}).`);
  }
}

function holdUntilTold(app, id, name, options) {
  return app.locks.request(name, options, async (lock) => {
    app.holds.set(id, lock);
    lock.signal.addEventListener("abort", () => app.say("lost", { id }));
    app.say("entered", { id, token: lock.token });
    await app.told(`release ${id}`);
    return { at: app.now() };
  });
}
