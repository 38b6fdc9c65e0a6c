// Every photo with its outline, a page at a time.
import { complain, find, make, part, tell } from "../dom.js";
import { ask } from "../server.js";

/** @typedef {{id: string, name: string, caption: string, version: string, reopens: boolean}} Card */

const [state, patient] = [find("state", HTMLSelectElement), find("patient", HTMLSelectElement)];
let page = 0;
let revision = "";
/** The cards on show. One that has not changed is kept, so that its picture is not fetched again. */
let cards = new Map();

/** @param {Card} photo */
function card({ id, name, caption, version, reopens }) {
  const reopen = make("button", { hidden: !reopens, ariaLabel: `Reopen ${name}` }, "Reopen");
  reopen.onclick = async () => {
    reopen.disabled = true;
    await ask("POST", `photos/${id}/reopen`).then(
      () => tell(part("reopened"), `${name} is back for review.`),
      (error) => complain(part("reopened"), error),
    );
    reopen.disabled = false;
  };
  const src = `/review/api/photos/${id}/picture?version=${version}`;
  const picture = make("img", { loading: "lazy", alt: "", src });
  return make("li", {}, picture, make("strong", {}, name), make("span", {}, caption), reopen);
}

async function fill() {
  const chosen = () =>
    Object.entries({ state: state.value, patient: patient.value, page: `${page}` });
  const asked = chosen();
  /** @type {{count: number, page: number, pages: number, patients: string[], photos: Card[]}} */
  const found = await ask(
    "GET",
    `photos?${new URLSearchParams(asked.filter(([, value]) => value))}`,
  );
  if (String(asked) !== String(chosen())) return; // A later choice is on its way.
  page = found.page;
  const keyed = found.photos.map((photo) => ({ photo, key: JSON.stringify(photo) }));
  cards = new Map(keyed.map(({ photo, key }) => [key, cards.get(key) ?? card(photo)]));
  part("gallery").replaceChildren(...cards.values());
  part("count").textContent = found.count === 1 ? "1 photo" : `${found.count} photos`;
  part("page").textContent = `Page ${page + 1} of ${found.pages}`;
  part("paging").hidden = found.pages === 1;
  find("earlier", HTMLButtonElement).disabled = page === 0;
  find("later", HTMLButtonElement).disabled = page === found.pages - 1;
  part("by-patient").hidden = !found.patients.length;
  if (patient.length !== found.patients.length + 1) {
    const options = found.patients.map(
      (name) => new Option(name, name, false, name === patient.value),
    );
    patient.replaceChildren(new Option("any", ""), ...options);
  }
}

/** @param {number} to */
function turn(to) {
  page = to;
  fill().catch((error) => complain(part("reopened"), error));
}

state.onchange = patient.onchange = () => turn(0);
part("earlier").onclick = () => turn(page - 1);
part("later").onclick = () => turn(page + 1);

/** @param {string} latest Changes whenever any photo does. */
export async function showGallery(latest) {
  if (latest !== revision) await fill();
  revision = latest;
}
