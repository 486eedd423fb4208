export function usageWith(stats) {
  const { user, system } = process.cpuUsage();
  return {
    cpuUs: user + system,
    rssBytes: process.memoryUsage.rss(),
    messagesSent: stats?.messagesSent ?? Number.NaN,
  };
}
