// The home page: where the work stands, and the ways on from there.
import { complain, find, part, tell } from "../dom.js";
import { ask, progress } from "../server.js";
import { BACK_KEYS, trail } from "../trail.js";
import { showGallery } from "./gallery.js";
import { showOwner } from "./owner.js";
import "./uploads.js";

const PAUSE = 1500;
const next = find("next", HTMLButtonElement);

const theme = localStorage.getItem("preferred-color-scheme") ?? "Light"; // As set in Label Studio.
const dark =
  theme === "Auto" ? matchMedia("(prefers-color-scheme: dark)").matches : theme === "Dark";
document.documentElement.dataset.colorScheme = dark ? "dark" : "light";

/** A reviewer who was sent here, and has touched nothing since, is waiting for the next photo. */
let idle = !location.pathname.includes("home");
for (const kind of ["pointerdown", "keydown", "drop", "change"]) {
  addEventListener(kind, () => {
    idle = false;
  });
}

part("review").onclick = () => location.assign("/review");
next.onclick = () => {
  next.disabled = true;
  ask("POST", "rounds").catch((error) => complain(part("trouble"), error));
};
addEventListener("keydown", (event) => {
  const plain = !event.ctrlKey && !event.metaKey && !event.altKey && !event.repeat;
  const choosing = event.target instanceof HTMLSelectElement;
  if (plain && !choosing && BACK_KEYS.includes(event.key.toLowerCase())) part("back").click();
});

/** Photos whose proposals are still to be made. */
let queued = 0;

/** @param {Progress} mine */
function showReviewer({ left, user }) {
  const last = trail(user).at(-1);
  const photos = left + queued === 1 ? "1 photo is" : `${left + queued} photos are`;
  const none = queued ? "The next photos are being prepared" : "No photo is waiting for you";
  part("waiting").textContent = left ? `${photos} waiting for you` : none;
  part("review").hidden = !left;
  part("back").hidden = !last;
  part("back").onclick = () =>
    last && location.assign(`/projects/${last.project}/data?labeling=1#back`);
  if (left && idle) location.assign("/review");
}

/** @param {Progress} mine */
async function showWorkspace(mine) {
  const now = await ask("GET", "overview");
  Object.assign(find("finished", HTMLProgressElement), {
    max: now.photos || 1,
    value: now.finished,
  });
  queued = now.queued;
  showReviewer(mine);
  const extras = { disputed: now.disputed, "set aside": now.excluded };
  part("figures").textContent = [
    `Round ${now.round}: ${now.finished} of ${now.photos} photos finished`,
    ...Object.entries(extras).flatMap(([name, count]) => (count ? [`${count} ${name}`] : [])),
  ].join(" · ");
  part("advice").textContent = now.activity ? "" : now.advice;
  next.disabled = Boolean(now.activity) || !now.photos;
  next.classList.toggle("main", !now.waiting && (now.finished < now.photos || !now.learnt));
  if (now.activity) tell(part("activity"), `The next round is on its way. ${now.activity}…`);
  else tell(part("activity"), now.failure ?? now.note, Boolean(now.failure));
  if (mine.owner) await showOwner(now.disputed);
  await showGallery(`${now.round} ${now.revision} ${now.photos}`);
}

async function refresh() {
  try {
    const mine = await progress();
    showReviewer(mine);
    await showWorkspace(mine);
    tell(part("trouble"), "");
  } catch (error) {
    complain(part("trouble"), error);
  }
  setTimeout(refresh, PAUSE);
}

refresh();
