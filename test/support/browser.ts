import { once } from "node:events";
import { createServer } from "node:http";
import { chromium } from "playwright-core";
import { needs } from "./needs.js";

/** Headless Chromium from the PATH, kept off the network. The caller closes it. */
export function launchChromium(context) {
  return chromium.launch({
    executablePath: needs(context, "chromium", "chromium-browser", "google-chrome"),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-first-run",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    ],
  });
}

/** An empty page from loopback, which is a secure context with an origin of its own. */
export async function openBlankPage(browser) {
  const server = createServer((_request, response) => {
    response.setHeader("content-type", "text/html; charset=utf-8").end("<!doctype html><title>Blank</title>");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  try {
    const page = await browser.newPage();
    await page.goto(`http://127.0.0.1:${server.address().port}/`);
    return page;
  } finally {
    server.close();
    server.closeAllConnections();
  }
}
