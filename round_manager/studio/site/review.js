// Trims Label Studio's editor to the fewest gestures: the smart box is always armed, its answer is
// applied at once, and what is not on screen, or is in doubt, cannot be accepted.
(() => {
  const annotation = () => window.Htx?.annotationStore?.selected;
  const tag = (name) => annotation()?.names.get(name);
  const drawn = () => annotation().regionStore.regions;
  const tools = () => tag("image").getToolsManager();
  const inStream = () => new URLSearchParams(location.search).has("labeling");
  const ours = () => "proposal" in (window.Htx?.task?.dataObj ?? {});
  const onScreen = () => tag("image")?.imageIsLoaded && tag("image").naturalWidth > 1;
  const ready = () => onScreen() && !window.Htx.awaitingSuggestions;
  const labels = () => ["box", "click", "mask"].flatMap((name) => [...(tag(name)?.children ?? [])]);
  const toast = (message) => window.dataManager.invoke("toast", { message, type: "error" });
  const remove = (regions) => regions.forEach((region) => region.deleteRegion());
  const swallow = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
  };

  // Select a label together with its tool: the smart one, where there is one.
  let armed = null;
  const arm = (label) => {
    armed = label;
    annotation().unselectAll();
    label.toggleSelected();
    const smart = tools().allTools().find((tool) => tool.dynamic && tool.control === label.parent);
    if (!smart) return;
    // A drag that starts on the wrong mask must draw, not select that mask.
    Object.defineProperty(smart, "shouldSkipInteractions", { value: () => true });
    tools().selectTool(smart, true);
  };

  // Foot ulcers: healthy takes the boxes away, and flipping back returns them.
  const boxes = () => drawn().filter((region) => region.type === "rectangleregion");
  const saysUlcer = () => tag("diagnosis").selectedValues().includes("ulcer");
  let putAway = [];
  const diagnose = (ulcer) => {
    annotation().unselectAll();
    const choice = tag("diagnosis").findLabel(ulcer ? "ulcer" : "healthy");
    if (!choice.sel) choice.toggleSelected();
    if (!ulcer && boxes().length) {
      putAway = annotation().serializeAnnotation().filter((result) => result.from_name === "box");
      remove(boxes());
    } else if (ulcer && !boxes().length) {
      annotation().appendResults(putAway);
    }
  };
  const diagnosisDoubt = () => {
    if (!tag("diagnosis").selectedValues().length) return "Drag a box on the ulcer, or press N for healthy.";
    if (saysUlcer() === boxes().length > 0) return null;
    return saysUlcer() ? "Drag a box on the ulcer, or press F for healthy." : "Healthy cannot have a box. Press F for ulcer, or delete the box.";
  };

  // Wounds: "no wound" and a mask rule each other out, and the later one stays.
  const noWound = () => tag("no_wound")?.findLabel("no wound");
  let saidNoWound = false;
  const reconcile = () => {
    if (noWound()?.sel && drawn().length) {
      if (saidNoWound) noWound().toggleSelected();
      else remove(drawn());
    }
    saidNoWound = Boolean(noWound()?.sel);
  };
  const sayNoWound = () => {
    annotation().unselectAll();
    annotation().history.freeze("no wound");
    remove(drawn());
    if (noWound() && !noWound().sel) noWound().toggleSelected();
    annotation().history.unfreeze("no wound");
    arm(armed);
  };
  const hasMask = () => drawn().some((region) => region.type === "brushregion");
  const maskDoubt = () => {
    const prompts = drawn().filter((r) => r.type !== "brushregion" && !r.cleanId.startsWith("box-of-"));
    remove(prompts);
    if (prompts.length) return "Your box or click got no mask, and was taken away. Look again, or repeat it.";
    const said = noWound()?.sel || window.Htx.task.dataObj.note.includes("No wound found");
    return said || hasMask() ? null : "Nothing is marked. Drag a box on the wound, or press N if there is none.";
  };

  const hiddenDoubt = () => {
    const hidden = drawn().filter((region) => region.hidden);
    hidden.forEach((region) => region.toggleHidden());
    return hidden.length ? "That was hidden. Look at it, then accept." : null;
  };
  const refuses = () => {
    const doubt = hiddenDoubt() ?? (tag("diagnosis") ? diagnosisDoubt() : maskDoubt());
    if (doubt) toast(doubt);
    return Boolean(doubt);
  };

  addEventListener("keydown", (event) => {
    if (!ours() || event.ctrlKey || event.metaKey || event.target.closest("input:not([type=radio], [type=checkbox]), textarea")) return;
    const key = event.key.toLowerCase();
    if ((key === "a" || key === "d") && (event.repeat || !ready())) return swallow(event);
    if (!ready()) return;
    if (key === "a" && refuses()) swallow(event);
    if (tag("diagnosis") && (key === "f" || key === "n")) {
      swallow(event);
      diagnose(key === "f" && !saysUlcer());
    } else if (key === "n") {
      swallow(event);
      sayNoWound();
    }
    const label = labels().find((each) => each.hotkey === key);
    if (label) {
      swallow(event);
      arm(label);
    }
  }, true);

  addEventListener("click", (event) => {
    if (ours() && event.target.closest("button[name=submit]") && (!ready() || refuses())) swallow(event);
  }, true);

  // The eraser works on the selected region alone, so select the nearest one.
  addEventListener("mousedown", (event) => {
    if (!ours() || event.target.tagName !== "CANVAS") return;
    if (tools().findSelectedTool()?.toolName !== "EraserTool") return;
    const image = tag("image");
    const [canvasX, canvasY] = image.fixZoomedCoords([event.offsetX, event.offsetY]);
    const [x, y] = [image.canvasToInternalX(canvasX), image.canvasToInternalY(canvasY)];
    const gap = ({ bboxCoords: box }) =>
      Math.hypot(Math.max(box.left - x, x - box.right, 0), Math.max(box.top - y, y - box.bottom, 0));
    const brushes = drawn().filter((r) => r.type === "brushregion" && r.bboxCoords);
    const [nearest] = brushes.sort((a, b) => gap(a) - gap(b));
    if (nearest) annotation().selectArea(nearest);
  }, true);

  // The editor sends the prompt alone and never removes a region. Send all that is on screen, so
  // that the backend keeps unsaved edits, and remove what the answer has replaced.
  let latest = null;
  const send = window.fetch;
  window.fetch = async (address, options) => {
    if (ours() && options?.method === "PATCH" && /\/api\/annotations\/\d+/.test(address)) {
      // Accepting what was discarded would otherwise leave it discarded.
      options = { ...options, body: JSON.stringify({ was_cancelled: false, ...JSON.parse(options.body) }) };
    }
    if (!String(address).includes("/interactive-annotating") || !ours()) return send(address, options);
    const asked = annotation();
    const context = { result: asked.serializeAnnotation(), whole: true };
    const body = JSON.stringify({ ...JSON.parse(options.body), context });
    const request = (latest = send(address, { ...options, body }));
    const response = await request;
    const answer = await response.clone().json().catch(() => ({}));
    if (request === latest && asked === annotation()) {
      if (!answer.data) toast("The model did not answer. Try again, or see the terminal that runs it.");
      remove(asked.regions.filter((region) => answer.data?.removed?.includes(region.cleanId)));
      asked.unselectAll(); // An active label would be copied onto the new mask.
    }
    return response;
  };

  const followRound = async () => {
    const { id } = await (await send("/review/project")).json();
    if (id && !location.pathname.startsWith(`/projects/${id}/`)) location.assign("/review");
  };

  let shown = null;
  const timer = setInterval(() => {
    const store = window.Htx;
    if (store?.noTask && inStream()) {
      clearInterval(timer);
      location.assign("/review");
    }
    document.documentElement.classList.toggle("rounds", ours());
    if (!ours() || !ready()) return;
    if (!store.autoAnnotation) store.setAutoAnnotation(true);
    if (!store.autoAcceptSuggestions) store.setAutoAcceptSuggestions(true);
    if (!store.settings.continuousLabeling) store.settings.toggleContinuousLabeling();
    if (shown !== annotation()) {
      shown = annotation();
      putAway = [];
      saidNoWound = Boolean(noWound()?.sel);
      arm(labels()[0]);
      if (inStream()) followRound();
    }
    if (["radio", "checkbox"].includes(document.activeElement.type)) document.activeElement.blur(); // It would take the keys.
    if (annotation().isDrawing) return;
    reconcile();
    if (tag("diagnosis")?.selectedValues().length === 0 && boxes().length) diagnose(true);
    if (annotation().hasSelection) return;
    const [tool, chosen] = [tools().findSelectedTool(), labels().find((label) => label.selected)];
    if (tag("diagnosis")) {
      if (!chosen) labels()[0].toggleSelected();
      return;
    }
    const clicked = chosen?.parent.smart && tool?.control === chosen.parent && !tool.dynamic;
    if (clicked || (tool?.dynamic && chosen !== armed)) arm(chosen ?? armed);
  }, 40);
})();
