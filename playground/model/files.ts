import { LabError, parseTrace } from "../../src/lab.js";
import { Session } from "./session.js";

const MAX_FILE_MB = 5;

export async function openFile(file: File): Promise<Session> {
  if (file.size > MAX_FILE_MB * 1e6) {
    throw new LabError(`It is larger than ${MAX_FILE_MB} MB. Use quorlock lab replay.`);
  }
  return Session.open(parseTrace(await file.text()));
}

export function saveFile(name: string, type: string, text: string): void {
  const link = document.createElement("a");
  link.download = name;
  link.href = URL.createObjectURL(new Blob([text], { type }));
  link.click();
  URL.revokeObjectURL(link.href);
}
