// What the owner's account alone can do.
import { complain, find, make, part, tell } from "../dom.js";
import { ask, send } from "../server.js";

const [format, judge] = [find("format", HTMLSelectElement), find("judge", HTMLSelectElement)];
const sheet = find("sheet", HTMLInputElement);

/** @param {() => Promise<string>} job Gives what to say afterwards. */
function report(job) {
  tell(part("outcome"), "Working…");
  return job().then(
    (outcome) => tell(part("outcome"), outcome),
    (error) => complain(part("outcome"), error),
  );
}

/** @param {string} id @param {() => Promise<string>} job */
function button(id, job) {
  const pressed = find(id, HTMLButtonElement);
  pressed.onclick = async () => {
    pressed.disabled = true;
    await report(job);
    pressed.disabled = false;
  };
}

/** @param {string} path @param {string} name */
async function download(path, name) {
  const href = URL.createObjectURL(await (await send("GET", `/review/api/${path}`)).blob());
  make("a", { href, download: name }).click();
  return `Downloaded ${name}.`;
}

button("export", () => {
  const query = new URLSearchParams({
    form: format.value,
    split: find("split", HTMLSelectElement).value,
    pseudonyms: String(find("pseudonyms", HTMLInputElement).checked),
  });
  return download(`export?${query}`, `wound-rounds-${format.value}.zip`);
});
button("report", () => download("report", "wound-rounds-report.html"));
button("blank-sheet", () => download("sheet", "wound-rounds-sheet.csv"));
button("markers", () => download("markers", "wound-rounds-markers.pdf"));
button("use-scale", () => ask("PUT", "scale", { scale: find("scale", HTMLInputElement).value }));
part("choose-sheet").onclick = () => sheet.click();
sheet.onchange = async () => {
  const [file] = sheet.files ?? [];
  if (file) await report(() => ask("PUT", "sheet", file));
  sheet.value = "";
};
button("invite", async () => `Send them this link to sign up: ${await ask("GET", "invitation")}`);
button("settle", async () => {
  const count = await ask("PUT", "judge", { reviewer: judge.value });
  return `Disputed photos now waiting for ${judge.value}: ${count}.`;
});

/** @param {HTMLSelectElement} select @param {string[]} names */
function offer(select, names) {
  if (select.length === names.length) return;
  select.replaceChildren(
    ...names.map((name) => new Option(name, name, false, name === select.value)),
  );
}

/** @param {number} disputed */
export async function showOwner(disputed) {
  if (disputed || !format.length) {
    const { formats, reviewers } = await ask("GET", "choices");
    offer(format, formats);
    offer(judge, reviewers);
  }
  part("owner").hidden = false;
  part("disputes").hidden = !disputed;
}
