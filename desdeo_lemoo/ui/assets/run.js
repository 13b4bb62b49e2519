// The server holds the run. This is what the tab knows of it, and the only way to ask for a change.

export const run = { state: null, answer: null, offline: false };

const events = new EventTarget();
export const on = (name, handler) => events.addEventListener(name, ({ detail }) => handler(detail));
export const emit = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));

/** The answer that the address names, or else the latest. */
export const addressed = () => run.state?.answers.find(({ number }) => number === Number(location.hash.slice(1))) ?? run.state?.answers.at(-1);

export class Offline extends Error {}

export async function call(path, body, signal) {
  const sent = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, { ...sent, signal }).catch(() => {
    if (signal?.aborted) throw new Offline("The server is slow to answer, and may hang. This page keeps trying. If you start the server again, the run is kept.");
    throw new Offline("The server does not answer. If it has ended, start it again: the run is kept.");
  });
  const data = await response.json().catch(() => ({}));
  if (response.status === 401) throw new Error("Your login has ended. Log in again, and come back: the run is kept.");
  if (!response.ok) throw Object.assign(new Error(typeof data.detail === "string" ? data.detail : "The server refused the request."), { options: data.options });
  return data;
}

/** A way to ask whose `show` gets only the reply to the latest question. One request is under way at a time. */
export function latestOnly(show, fail = (error) => emit("notice", { text: error.message })) {
  let wanted = null;
  let asking = false;
  return async (...question) => {
    wanted = question;
    if (asking) return;
    asking = true;
    for (let asked; asked !== wanted; ) {
      asked = wanted;
      const reply = asked.length ? await call(...asked).catch((error) => error) : undefined;
      if (asked !== wanted || reply === undefined) continue;
      asking = false;
      return reply instanceof Error ? fail(reply) : show(reply);
    }
    asking = false;
  };
}

/** Ask for a change. It names the state that it is based on, so a second click or an outdated tab is refused.
 * `then` runs once it has ended without an error. */
export async function act(path, body, then) {
  const { state } = run;
  const { version, busy, estimating, stopping } = state;
  if (busy && !(body.interrupt && estimating && !stopping)) return false;
  Object.assign(state, { busy: true, estimating: false });
  emit("notice", null);
  try {
    await call(path, { version, ...body });
    if (then) afterChange(version, then);
    return true;
  } catch (error) {
    Object.assign(state, { busy, estimating }); // nothing has started, so a remedy need not wait
    const remedies = Object.entries(error.options ?? {}).map(([title, fields]) => [title, () => act(path, { ...body, ...fields }, then)]);
    if (!(error instanceof Offline)) emit("notice", { text: error.message, remedies: Object.fromEntries(remedies), takesFocus: remedies.length > 0 });
    return false;
  } finally {
    emit("refresh");
  }
}

function afterChange(version, action) {
  if (run.state.version === version) events.addEventListener("version", () => afterChange(version, action), { once: true });
  else if (!run.state.error) action();
}

/** What the user has typed outlasts a reload, but never reaches another problem. */
export const draft = (name, storage = sessionStorage) => ({
  get: () => JSON.parse(storage.getItem(`${run.state.run} ${name}`)),
  set: (value) => storage.setItem(`${run.state.run} ${name}`, JSON.stringify(value)),
});
