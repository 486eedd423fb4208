// Polls every 10 ms by default, and every 1 ms (the shortest timer) when tuned.
import { Mutex, RedlockMutex, RedlockSemaphore, Semaphore } from "redis-semaphore";
import { connectRedis } from "./redis.js";

export async function open(config) {
  const clientsFor = await connectRedis(config);
  const single = config.ports.length === 1;
  const [MutexClass, SemaphoreClass] = single ? [Mutex, Semaphore] : [RedlockMutex, RedlockSemaphore];
  const retries = config.tuned ? { retryInterval: 1 } : {};
  // A try that fails still sleeps for one interval, so it gets the shortest.
  const oneAttempt = { acquireAttemptsLimit: 1, retryInterval: 0 };

  // `tryAcquire` is `acquire` without the error after 10 s, which would end a long run of a starved task.
  const operation = (create) => (run) => {
    const redis = single ? clientsFor(run)[0] : clientsFor(run);
    return async (name, section) => {
      const lock = create(redis, name, run);
      if (!(await lock.tryAcquire())) return;
      await section();
      await lock.release();
    };
  };
  const request = operation((redis, name) => new MutexClass(redis, name, retries));
  return {
    operations: {
      request,
      acquire: request,
      try: operation((redis, name) => new MutexClass(redis, name, oneAttempt)),
      semaphore: operation((redis, name, run) => new SemaphoreClass(redis, name, run.limit, retries)),
    },
  };
}
