// What the three benchmark commands share: options, the report, and cleaning up however they end.
import { writeFileSync } from "node:fs";
import { availableParallelism, constants, loadavg } from "node:os";
import { parseArgs } from "node:util";
import { markdownTable } from "markdown-table";
import { chooseContenders } from "./contenders.js";
import { cleanUp, stolenSeconds } from "./processes.js";
import { MissingProgram } from "./servers.js";

const OPTIONS = {
  only: ["LIST", "contenders: ids, beginnings of ids (ours, redlock), or peers"],
  workloads: ["LIST", "which of the workloads below to run"],
  rounds: ["N", "timed rounds"],
  seconds: ["S", "length of each timed run; the default is halved when no peer takes part"],
  json: ["FILE", "write every figure of every round"],
  markdown: ["FILE", "write the tables that are printed"],
  "cpu-prof": ["FOLDER", "write a V8 profile of each of quorlock's processes"],
};

class Report {
  markdown = "";
  problems = [];
  stopping = false;

  progress(text) {
    if (!this.stopping) console.error(`[${process.uptime().toFixed(0).padStart(3)} s] ${text}`);
  }

  /** A missing program is named, but only other problems make the command fail. */
  problem(subject, error) {
    const fatal = !(error instanceof MissingProgram);
    const text = `${fatal ? "FAILED" : "Left out"}: ${subject}: ${error.message}`;
    this.problems.push({ text, fatal });
    this.progress(text);
  }

  paragraph(text) {
    this.markdown += `${text}\n\n`;
    if (!this.stopping) console.log(`${text}\n`);
  }

  table(title, header, rows, { textColumns = 1, note } = {}) {
    if (rows.length === 0) return;
    this.paragraph(`### ${title}`);
    if (note) this.paragraph(note);
    const align = header.map((_, column) => (column < textColumns ? "l" : "r"));
    this.paragraph(markdownTable([header, ...rows], { align }));
  }
}

function printHelp({ name, contenders, workloads, defaults }, options) {
  console.log(`Usage: npm run ${name} -- [options]\n`);
  for (const [option, [value, meaning]] of Object.entries(options)) {
    const fallback = option in defaults ? ` (default ${defaults[option]})` : "";
    console.log(`  ${`--${option} ${value}`.padEnd(20)}${meaning}${fallback}`);
  }
  console.log(
    `\nContenders: ${contenders.map(({ id }) => id).join(", ")}\nWorkloads: ${workloads.join(", ")}`,
  );
}

function readOptions(command) {
  const options = { ...OPTIONS, ...command.moreOptions };
  const types = Object.fromEntries(Object.keys(options).map((option) => [option, { type: "string" }]));
  const { values } = parseArgs({ options: { ...types, help: { type: "boolean", short: "h" } } });
  if (values.help) return printHelp(command, options);
  const rounds = Number(values.rounds ?? command.defaults.rounds);
  const contenders = chooseContenders(values.only, command.contenders);
  const oursAlone = contenders.every(({ ours }) => ours);
  const seconds = Number(values.seconds ?? command.defaults.seconds / (oursAlone ? 2 : 1));
  if (!(Number.isInteger(rounds) && rounds > 0)) throw new Error("--rounds must be a whole number above 0");
  if (!(seconds > 0 && seconds <= 30)) throw new Error("--seconds must be above 0 and at most 30");
  const workloads = values.workloads?.split(",") ?? command.workloads;
  const unknown = workloads.find((id) => !command.workloads.includes(id));
  if (unknown !== undefined) {
    throw new Error(`--workloads: "${unknown}" is not one of ${command.workloads.join(", ")}`);
  }
  return { ...values, rounds, seconds, workloads, contenders, profileFolder: values["cpu-prof"] };
}

async function runAndSave(command, options, report) {
  const { rounds, seconds } = options;
  const machine = `Node ${process.version} on ${process.platform} ${process.arch}, ${availableParallelism()} cores`;
  const loadAtStart = loadavg()[0];
  report.paragraph(
    `${machine}, load ${loadAtStart.toFixed(1)} at the start. Timed rounds: ${rounds}, of ${seconds} s a run.`,
  );
  const stolenAtStart = stolenSeconds();
  const figures = await command.run(options, report);
  if (report.stopping) return;
  const stolen = (stolenSeconds() - stolenAtStart) / (process.uptime() * availableParallelism());
  report.paragraph(
    `The host of this machine took ${(100 * stolen).toFixed(1)}% of its CPU time. A busy host spoils a run.`,
  );
  const { problems } = report;
  if (problems.length > 0) report.paragraph(problems.map(({ text }) => `- ${text}`).join("\n"));
  if (options.markdown) writeFileSync(options.markdown, `${report.markdown.trimEnd()}\n`);
  const saved = { formatVersion: 1, machine, loadAtStart, rounds, seconds, ...figures, problems };
  if (options.json) writeFileSync(options.json, `${JSON.stringify(saved, null, 2)}\n`);
  report.progress("done");
}

/** Runs `{ name, contenders, workloads, defaults, moreOptions, run(options, report) }` and exits. */
export async function runCommand(command) {
  const report = new Report();
  const finish = async (exitCode, error) => {
    if (report.stopping) return;
    report.stopping = true;
    if (error) console.error(`${command.name}: ${error.message}`);
    await cleanUp();
    process.exit(exitCode);
  };
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    process.on(signal, () => finish(128 + constants.signals[signal]));
  }
  process.on("uncaughtException", (error) => finish(1, error));
  try {
    const options = readOptions(command);
    if (options) await runAndSave(command, options, report);
    await finish(report.problems.some(({ fatal }) => fatal) ? 1 : 0);
  } catch (error) {
    await finish(1, error);
  }
}
