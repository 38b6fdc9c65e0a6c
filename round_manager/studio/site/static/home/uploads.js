// Photos that are dropped on the page or chosen, sent one at a time.
import { complain, find, make, part, tell } from "../dom.js";
import { ask, Failure } from "../server.js";

const MOST_BYTES = 200 * 2 ** 20;
const picker = find("files", HTMLInputElement);

/** @type {[name: string, file: File][]} */
const waiting = [];
const counts = { added: 0, "here already": 0, skipped: 0 };

/** @param {string} name @param {File} file */
async function upload(name, file) {
  try {
    if (file.size > MOST_BYTES) throw new Failure(`Skipped: ${name} is over 200 MB.`, 422);
    const { added, remark } = await ask("POST", `photos?${new URLSearchParams({ name })}`, file);
    counts[added ? "added" : "here already"]++;
    return remark;
  } catch (error) {
    if (!(error instanceof Failure) || error.status !== 422) throw error;
    counts.skipped++;
    return error.message;
  }
}

/** @param {typeof waiting} files */
async function add(files) {
  const running = waiting.length > 0;
  for (const file of files) waiting.push(file);
  if (running) return;
  Object.assign(counts, { added: 0, "here already": 0, skipped: 0 });
  part("remarks").replaceChildren();
  const sums = () => Object.entries(counts).flatMap(([word, n]) => (n ? [`${n} ${word}`] : []));
  try {
    for (; waiting.length; waiting.shift()) {
      tell(part("added"), `${[...sums(), `${waiting.length} to go`].join(", ")}…`);
      const remark = await upload(...waiting[0]);
      if (remark) part("remarks").append(make("li", {}, remark));
    }
    tell(part("added"), `Photos: ${sums().join(", ") || "none found"}.`);
  } catch (error) {
    complain(part("added"), error, `${waiting.splice(0).length} were not sent; add them again. `);
  }
}

/** The files in a dropped folder, by their paths, less hidden ones.
 * @param {FileSystemEntry} entry @returns {Promise<typeof waiting>} */
async function walk(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile) {
    const file = /** @type {FileSystemFileEntry} */ (entry);
    return [[entry.fullPath.slice(1), await new Promise((got, failed) => file.file(got, failed))]];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {(typeof waiting)[]} */
  const found = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const some = await new Promise((got, failed) => reader.readEntries(got, failed));
    if (!some.length) return found.flat().sort(([a], [b]) => a.localeCompare(b));
    found.push(...(await Promise.all(some.map(walk))));
  }
}

part("choose").onclick = () => picker.click();
picker.onchange = () => {
  add([...(picker.files ?? [])].map((file) => [file.name, file]));
  picker.value = "";
};
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dropping");
  const entries = [...(event.dataTransfer?.items ?? [])].flatMap(
    (item) => item.webkitGetAsEntry() ?? [],
  );
  Promise.all(entries.map(walk)).then(
    (files) => add(files.flat()),
    (error) => complain(part("added"), error, "What was dropped cannot be read. "),
  );
});
addEventListener("beforeunload", (event) => waiting.length && event.preventDefault());
