import { useEffect, useState } from "preact/hooks";
import { quote } from "../src/lab/input.js";
import { ComparePage } from "./compare/compare-page.js";
import { LessonsPage } from "./lessons/lessons-page.js";
import { openLink } from "./model/link.js";
import type { Session } from "./model/session.js";
import { Icon } from "./parts/controls.js";
import { QuorumsPage } from "./quorums/quorums-page.js";
import { RunPage } from "./run/run-page.js";

const PAGES = { run: "Run", lessons: "Lessons", compare: "Compare", quorums: "Quorums" };

/** Three of Maekawa's processes in the middle of a contest. */
const WELCOME =
  "algorithm=maekawa&nodes=7&steps=r1_d1-2_d1-4_r6_d2-1_d4-1_d6-7_r3_d6-2_d7-6_d3-4_x1_d1-2_d2-6_d2-6";

interface Place {
  page: string;
  /** What follows the page's name, such as a lesson. */
  path: string[];
  /** Outlives a visit to another page. */
  session: Session;
  problem?: string;
}

function placeOf(hash: string, session: Session): Place {
  const [, route = "", query] = /^#?([^?]*)(?:\?(.*))?$/s.exec(hash) ?? [];
  const [page = "", ...path] = (route || "run").split("/");
  const run = { page: "run", path: [], session };
  if (!Object.hasOwn(PAGES, page))
    return { ...run, problem: `Cannot open this link. There is no page ${quote(page)}.` };
  if (page !== "run" || !query) return { page, path, session };
  try {
    return { ...run, session: openLink(query) };
  } catch (error) {
    return { ...run, problem: `Cannot open this link. ${(error as Error).message}` };
  }
}

function switchTheme(): void {
  const { style } = document.documentElement;
  const dark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
}

export function App() {
  const [{ page, path, session, problem }, setPlace] = useState(() =>
    placeOf(location.hash, openLink(WELCOME)),
  );
  useEffect(() => {
    const follow = () => setPlace((place) => placeOf(location.hash, place.session));
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  const setProblem = (problem?: string) => setPlace((place) => ({ ...place, problem }));
  return (
    <>
      <header>
        <h1>
          <img src="icon.svg" alt="" />
          quorlock <span>playground</span>
        </h1>
        <nav>
          {Object.entries(PAGES).map(([name, title]) => (
            <a key={name} href={`#${name}`} aria-current={name === page ? "page" : undefined}>
              {title}
            </a>
          ))}
        </nav>
        <button
          type="button"
          aria-label="Switch between light and dark"
          title="Light or dark"
          onClick={switchTheme}
        >
          <Icon name="theme" />
        </button>
      </header>
      <main>
        {problem && (
          <div class="problem">
            <p role="alert">{problem}</p>
            <button type="button" onClick={() => setProblem()}>
              Dismiss
            </button>
          </div>
        )}
        {page === "run" && (
          <RunPage
            session={session}
            onOpen={(session) => setPlace({ page, path, session })}
            onProblem={setProblem}
            keepAddress={problem !== undefined}
          />
        )}
        {page === "lessons" && <LessonsPage path={path} />}
        {page === "compare" && <ComparePage />}
        {page === "quorums" && <QuorumsPage />}
      </main>
    </>
  );
}
