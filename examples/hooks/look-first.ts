import type { PrepareStep } from "../paddock";

// The first step after each prompt can only read.
export const prepareStep: PrepareStep = ({ session }) => {
  if (session.steps === 0) return { tools: ["Read", "Grep", "List"] };
};
