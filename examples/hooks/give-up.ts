import type { StopWhen } from "../paddock";

// A file's variables last while its thread is open. Use `storage` for what must last longer.
let failedSteps = 0;

export const stopWhen: StopWhen = ({ calls }) => {
  failedSteps = calls.length > 0 && calls.every((call) => !call.ok) ? failedSteps + 1 : 0;
  if (failedSteps >= 3) return "Every call of the last three steps failed.";
};
