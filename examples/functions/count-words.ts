import type { Execute } from "../paddock";

export const execute: Execute<{ path: string }> = async ({ path }, { sandbox }) => {
  const text = await sandbox.readFile(path);
  return { words: text.split(/\s+/).filter(Boolean).length };
};
