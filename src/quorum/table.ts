import { MAX_VOTERS } from "./base.js";
import { disjointPair } from "./conditions.js";

/** One set as the user wrote it, with processes numbered from 1. */
interface Row {
  where: string;
  owner: number | undefined;
  members: number[];
}

const PROCESS = /^(?:(?:[psn]|process|site|node)_?)?(\d+)$/i;
const LABEL = /^[\p{L}\s_]*[([]?(\d+)[)\]]?$/u;
const COMMENT = /(#|\/\/|```).*/g;
const FORM = 'Write one set a line, such as "R1 = {1, 2, 3}".';

/**
 * Reads one set for each process, numbered from 1, as JSON or as lines such as `R1 = {1, 2, 3}`, and returns
 * them numbered from 0. Throws, with the cause, unless every two sets meet.
 */
export function parseQuorumTable(text: string): number[][] {
  // Normalising turns subscripts and full-width digits, as pasted from slides, into plain ones.
  const plain = text.normalize("NFKC").replace(COMMENT, "");
  const table = arrange(/^\s*(\[\s*\[|\{\s*")/.test(plain) ? jsonRows(plain.trim()) : typedRows(plain));
  const pair = disjointPair(table);
  if (pair) {
    const [first, second] = pair.map(
      (owner) => `R${owner + 1} = {${table[owner]?.map((voter) => voter + 1).join(", ")}}`,
    );
    throw new Error(
      `${first} and ${second} do not meet, so both processes could enter at once. Give them a member in common.`,
    );
  }
  return table;
}

function jsonRows(text: string): Row[] {
  let parsed: object;
  try {
    parsed = JSON.parse(text);
  } catch (cause) {
    throw new Error(`The quorum table is not valid JSON: ${printable((cause as Error).message)}`, { cause });
  }
  const sets = "quorums" in parsed ? parsed.quorums : parsed;
  return Object.entries(sets ?? {}).map(([key, members], index) => {
    const where = Array.isArray(sets) ? `Set ${index + 1}` : `Set ${quote(key)}`;
    if (!Array.isArray(members)) throw new Error(`${where} must be an array of process numbers.`);
    return {
      where,
      owner: Array.isArray(sets) ? undefined : numberIn(key, LABEL, where),
      members: members.map((member) =>
        numberIn(typeof member === "string" ? member : JSON.stringify(member), PROCESS, where),
      ),
    };
  });
}

function typedRows(text: string): Row[] {
  const rows: Row[] = [];
  for (const [index, line] of text.split(/\r\n?|\n/).entries()) {
    const content = line.replaceAll('"', "");
    // A closing brace ends a set, so that several may share a line. Text with no digit is a heading.
    for (const set of content.split("}")) if (/\d/.test(set)) rows.push(typedRow(set, `Line ${index + 1}`));
  }
  return rows;
}

function typedRow(text: string, where: string): Row {
  const [, written, rest = text] = /^(.*?)(?::=|[=:→{]|->)(.*)$/s.exec(text) ?? [];
  const words = rest.split(/[\s,;|{[\]()]+/).filter(Boolean);
  let label = written?.replace(/[,;|]/g, " ").trim();
  // In a spreadsheet's row "R1,1,2,3" only the letter tells the label from the members.
  if (!label && /^\D+\d+ \d|^[RQV]\d+ /i.test(words.slice(0, 2).join(" "))) label = words.shift();
  return {
    where,
    owner: label ? numberIn(label, LABEL, where) : undefined,
    members: words.map((word) => numberIn(word, PROCESS, where)),
  };
}

function numberIn(word: string, form: RegExp, where: string): number {
  const digits = form.exec(word)?.[1];
  if (digits === undefined) throw new Error(`${where}: ${quote(word)} is not a process number. ${FORM}`);
  if (Number(digits) === 0) throw new Error(`${where}: processes are numbered from 1, not from 0.`);
  return Number(digits);
}

function quote(word: string): string {
  return JSON.stringify(printable(word.slice(0, 40)));
}

function printable(text: string): string {
  return text.replace(/\p{C}/gu, "\ufffd");
}

function arrange(rows: Row[]): number[][] {
  const count = rows.length;
  if (count === 0) throw new Error(`The quorum table has no sets. ${FORM}`);
  if (count > MAX_VOTERS) throw new Error(`The quorum table has ${count} sets; the limit is ${MAX_VOTERS}.`);
  const unlabelled = rows.find(({ owner }) => owner === undefined);
  if (unlabelled && rows.some(({ owner }) => owner !== undefined)) {
    throw new Error(`${unlabelled.where} does not say whose set it is, as others do. ${FORM}`);
  }
  const table = new Array<number[]>(count);
  for (const [index, { where, owner = index + 1, members }] of rows.entries()) {
    if (members.length === 0) throw new Error(`${where}: the set is empty.`);
    const stranger = [owner, ...members].find((number) => number > count);
    if (stranger !== undefined) {
      throw new Error(
        `${where} names process ${stranger}, but the sets end at ${count}. Give one set for each process.`,
      );
    }
    if (table[owner - 1]) throw new Error(`${where} gives process ${owner} a second set.`);
    const seen = new Set<number>();
    for (const member of members) {
      if (seen.has(member)) throw new Error(`${where} lists process ${member} twice. ${FORM}`);
      seen.add(member);
    }
    table[owner - 1] = members.map((member) => member - 1);
  }
  return table;
}
