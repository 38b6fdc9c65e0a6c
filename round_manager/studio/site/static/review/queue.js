// Moving between photos: on after a verdict, and back along the trail.
import { ask, call, progress } from "../server.js";
import { remember, trail } from "../trail.js";
import { inStream, load, openTask } from "./editor.js";

/** @import { Look } from "./look.js" */

const user = () => window.APP_SETTINGS.user.id;

/** When this tab last answered a task's proposal, if it has. @param {Task} task */
export const visitOf = (task) => trail(user()).find((each) => each.proposal === task.data.proposal);

/** Whether the photo on screen was reached by going back. */
export let wentBack = false;

/** Go to the next photo or, outside the queue, to the task list. @param {Task} task */
export async function goOn(task) {
  wentBack = false;
  if (inStream()) await load();
  else location.assign(`/projects/${task.project}/data`);
  if (inStream() && openTask() === task) location.assign("/review");
}

/** Open the photo that was answered before this one. @param {Task} [task] */
export async function goBack(task) {
  const visits = trail(user());
  const here = wentBack ? visits.findIndex((each) => each.proposal === task?.data.proposal) : -1;
  const visit = (here < 0 ? visits : visits.slice(0, here)).at(-1);
  if (!visit) throw new Error("There is no earlier photo here. Find it on the home page.");
  /** @type {Task | undefined} */
  const found = await call("GET", `/api/tasks/${visit.task}/`).catch((error) => {
    if (error.status !== 404) throw error;
  });
  if (found?.data.proposal !== visit.proposal) throw new Error("The earlier photo is gone.");
  wentBack = true;
  await load(visit.task);
}

/** @param {Task} task @param {string | null} aside */
function leave({ id, project, data }, aside) {
  remember(user(), { task: id, project, proposal: data.proposal, aside });
}

/** @param {Look} look @param {boolean} accepts */
export async function answer(look, accepts) {
  await look.save(accepts);
  if (visitOf(look.task)?.aside) await ask("DELETE", `${look.path}/exclusion`);
  leave(look.task, null);
}

/** @param {Look} look @param {string} reason */
export async function setAside(look, reason) {
  await ask("PUT", `${look.path}/exclusion`, { reason });
  leave(look.task, reason);
}

/** What to say beside a photo. @param {Look} look */
export function noteFor({ task, earlier }) {
  const aside = visitOf(task)?.aside;
  if (aside) return `Set aside (${aside}). Accept or discard to bring it back`;
  if (earlier)
    return `${earlier.was_cancelled ? "Discarded" : "Accepted"} before. You can change that`;
  return task.data.note;
}

/** The reviewer's place in the round, in words. A tab on a closed round moves to the open one.
 * @param {Look} look */
export async function placeOf(look) {
  const { project, done, left } = await progress();
  if (wentBack || !inStream()) return `${done} of ${done + left} done`;
  if (project !== look.task.project && look.steps.labels.length === 1) location.assign("/review");
  return `${done + 1} of ${done + Math.max(left, 1)}`;
}
