// Keeps a round's labels from the editor, which is left with the photo alone. The middleware puts
// this in the page itself, so that it runs before the editor's first request.
{
  const send = window.fetch;
  window.roundsTasks = new Map();
  window.fetch = async (address, options) => {
    if (typeof address !== "string" || !/id=next_task|\/api\/tasks\/\d+\/?\?/.test(address)) {
      return send(address, options);
    }
    const response = await send(address.replace("annotations_stub=true", ""), options);
    /** @type {Task | null} */
    const task = response.ok ? await response.clone().json() : null;
    if (!task?.data?.proposal) return response;
    for (const id of window.roundsTasks.keys()) {
      if (id !== window.Htx?.task?.id) window.roundsTasks.delete(id);
    }
    window.roundsTasks.set(task.id, task);
    return Response.json({ ...task, predictions: [], annotations: [], drafts: [] });
  };
}
