// Moving between photos: on after a verdict, and back along the trail.
import { ask, call, progress } from "../server.js";
import { remember, trail } from "../trail.js";
import { inStream, load, openTask } from "./editor.js";

/** @import { Look } from "./look.js" */

const user = () => window.APP_SETTINGS.user.id;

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

/** @param {Task} task */
function leave({ id, project, data: { photo, proposal } }) {
  remember(user(), { task: id, project, photo, proposal });
}

/** Whether a task needs the ledger's word. One from the queue says all, unless it is a dispute.
 * @param {Task} task */
export const needsStanding = (task) => wentBack || !inStream() || Boolean(task.data.judge);

/** @param {Look} look @param {boolean} accepts */
export async function answer(look, accepts) {
  if (needsStanding(look.task)) await look.loadStanding();
  // In the queue, an answer that cannot count is still the way to the next photo.
  if (look.standing.obstacle && (wentBack || !inStream())) throw new Error(`${look.note}.`);
  await look.save(accepts);
  if (look.standing.aside) await ask("DELETE", `${look.path}/exclusion`);
  leave(look.task);
}

/** @param {Look} look @param {string} reason */
export async function setAside(look, reason) {
  await ask("PUT", `${look.path}/exclusion`, { reason });
  leave(look.task);
}

/** The reviewer's place in the round, in words. A tab on a closed round moves to the open one.
 * @param {Look} look */
export async function placeOf(look) {
  const queued = ask("GET", "queued").catch(() => 0); // The review goes on with the backend down.
  const { project, done, left: shown } = await progress();
  const left = shown + (await queued);
  if (wentBack || !inStream()) return `${done} of ${done + left} done`;
  if (project !== look.task.project && look.steps.labels.length === 1) location.assign("/review");
  return `${done + 1} of ${done + Math.max(left, 1)}`;
}
