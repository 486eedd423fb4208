/**
 * The W3C Web Locks API (https://w3c.github.io/web-locks/), with one method for each of its algorithms.
 * One instance is what the standard calls a lock manager; `client()` is one context's `navigator.locks`.
 */
export class Model {
  queues = new Map();
  held = [];
  clientCount = 0;
  tasksLeft = 0;

  client() {
    const clientId = `client-${this.clientCount++}`;
    return {
      // Being async turns every error into a rejection, as Web IDL does for a method that returns a promise.
      request: async (...args) => {
        const request = convertArguments(args);
        checkRequest(request);
        return new Promise((resolve, reject) => this.requestLock({ ...request, clientId, resolve, reject }));
      },
      query: () => new Promise((resolve) => this.enqueue(() => resolve(this.snapshot()))),
    };
  }

  /** Resolves once nothing more will happen without a further call. */
  async idle() {
    do await new Promise(setImmediate);
    while (this.tasksLeft > 0);
  }

  /** Stands for both the lock task queue and the callbacks' event loop. */
  enqueue(steps) {
    this.tasksLeft++;
    setImmediate(() => {
      this.tasksLeft--;
      steps();
    });
  }

  queueOf(name) {
    if (!this.queues.has(name)) this.queues.set(name, []);
    return this.queues.get(name);
  }

  isGrantable(request) {
    const [first = request] = this.queueOf(request.name);
    const conflicts = (lock) => lock.name === request.name && [lock.mode, request.mode].includes("exclusive");
    return first === request && !this.held.some(conflicts);
  }

  requestLock(request) {
    request.onAbort = () => {
      this.enqueue(() => this.abortRequest(request));
      request.reject(request.signal.reason);
    };
    request.signal?.addEventListener("abort", request.onAbort);
    this.enqueue(() => {
      if (request.steal) {
        this.steal(request);
      } else if (request.ifAvailable && !this.isGrantable(request)) {
        return this.enqueue(() => request.resolve(invoke(request.callback, null)));
      } else {
        this.queueOf(request.name).push(request);
      }
      this.processQueue(request.name);
    });
  }

  steal(request) {
    for (const lock of this.held.filter(({ name }) => name === request.name)) {
      remove(this.held, lock);
      lock.reject(new DOMException("The lock was stolen.", "AbortError"));
    }
    this.queueOf(request.name).unshift(request);
  }

  releaseLock(lock) {
    remove(this.held, lock);
    this.processQueue(lock.name);
  }

  abortRequest(request) {
    remove(this.queueOf(request.name), request);
    this.processQueue(request.name);
  }

  processQueue(name) {
    const queue = this.queueOf(name);
    while (queue.length > 0 && this.isGrantable(queue[0])) {
      const lock = queue.shift();
      this.held.push(lock);
      this.enqueue(() => this.runCallback(lock));
    }
  }

  runCallback(lock) {
    if (lock.signal?.aborted) return this.enqueue(() => this.releaseLock(lock));
    lock.signal?.removeEventListener("abort", lock.onAbort);
    const waiting = invoke(lock.callback, Object.freeze({ name: lock.name, mode: lock.mode }));
    const onSettled = () =>
      this.enqueue(() => {
        this.releaseLock(lock);
        waiting.then(lock.resolve, lock.reject);
      });
    waiting.then(onSettled, onSettled);
  }

  snapshot() {
    const describe = ({ name, mode, clientId }) => ({ name, mode, clientId });
    return { held: this.held.map(describe), pending: [...this.queues.values()].flat().map(describe) };
  }
}

async function invoke(callback, lock) {
  return callback(lock);
}

function remove(list, item) {
  if (list.includes(item)) list.splice(list.indexOf(item), 1);
}

/** Web IDL: the number of arguments picks the overload, and they are converted from left to right. */
function convertArguments(args) {
  if (args.length < 2) throw new TypeError("A name and a callback are required.");
  const name = `${args[0]}`;
  const options = convertOptions(args.length === 2 ? undefined : args[1]);
  const callback = args.length === 2 ? args[1] : args[2];
  if (typeof callback !== "function") throw new TypeError("The callback is not a function.");
  return { name, ...options, callback };
}

/** Web IDL reads a dictionary's members once each, in alphabetical order. */
function convertOptions(given) {
  const options = given ?? {};
  if (Object(options) !== options) throw new TypeError("The options are not an object.");
  const ifAvailable = Boolean(options.ifAvailable);
  const { mode: givenMode = "exclusive" } = options;
  const mode = `${givenMode}`;
  if (mode !== "exclusive" && mode !== "shared") throw new TypeError("There is no such mode.");
  const { signal } = options;
  if (signal !== undefined && !(signal instanceof AbortSignal))
    throw new TypeError("That is no AbortSignal.");
  return { ifAvailable, mode, signal, steal: Boolean(options.steal) };
}

function checkRequest({ name, mode, ifAvailable, steal, signal }) {
  const unsupported = (what) => new DOMException(`${what} is not supported.`, "NotSupportedError");
  if (name.startsWith("-")) throw unsupported("A name that starts with a hyphen");
  if (steal && ifAvailable) throw unsupported("steal with ifAvailable");
  if (steal && mode !== "exclusive") throw unsupported("Stealing a shared lock");
  if (signal && (steal || ifAvailable)) throw unsupported("A signal with steal or ifAvailable");
  if (signal?.aborted) throw signal.reason;
}
