import type { Describe, Execute } from "../paddock";

export const describe: Describe = ({ context, sandbox }) =>
  `Lists the notes that ${context.team} keeps about ${sandbox.workspace}, after adding one if given.`;

export const execute: Execute<{ add?: string }> = async ({ add }, { session, storage, context }) => {
  const key = `${context.team}:${session.workspace}`;
  const notes = (await storage.get<string[]>(key)) ?? [];
  if (add) {
    notes.push(add);
    await storage.set(key, notes);
  }
  return { notes };
};
