/** Three managers, which are also the voters, add to one counter. Prints it, and whether the tokens rose. */
module.exports = async function mainJob({ connect, local }, options) {
  const managers = options
    ? options.voters.map((self) => connect({ ...options, self }))
    : [local(), local(), local()];
  const tokens = [];
  let counter = 0;
  const addOne = async (lock) => {
    const seen = counter;
    await new Promise((resolve) => setTimeout(resolve, 1));
    counter = seen + 1;
    tokens.push(lock.token);
  };
  await Promise.all(
    managers.map(async (locks) => {
      for (let round = 0; round < 10; round++) await locks.request("counter", addOne);
    }),
  );
  await Promise.all(managers.map((locks) => locks.close()));
  const tokensRose = tokens.every((token, index) => token > (tokens[index - 1] ?? 0));
  console.log(JSON.stringify({ counter, tokensRose }));
};
