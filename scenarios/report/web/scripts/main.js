// Shows the view that the address names, as in #run=2&tick=40. A link to a tick can so be kept or sent.

let leaving = new AbortController();
let pendingAddress;

async function route() {
  leaving.abort();
  clearTimeout(pendingAddress);
  const { signal } = (leaving = new AbortController());
  const address = new URLSearchParams(location.hash.slice(1));
  const index = packedViews[Number(address.get("run"))] ? Number(address.get("run")) : 0;
  const data = await view(index);
  if (signal.aborted) return;
  if (data.kind === "sweep") return showSweep(data);
  const remember = (count) => {
    clearTimeout(pendingAddress); // browsers limit how often the address may change
    pendingAddress = setTimeout(
      () => history.replaceState(null, "", `#${index ? `run=${index}&` : ""}tick=${count}`),
      300,
    );
  };
  const back = index ? html("a.brand", { href: "#" }, "← Sweep") : null;
  const count = Number.parseInt(address.get("tick"));
  new Player(new Run(data), { count: Number.isNaN(count) ? null : count, back, signal, remember });
  scrollTo(0, 0);
}

const fail = (error) =>
  show(
    byId("view"),
    html("p.waiting", {}, `This report cannot be shown here (${error}). It needs a browser from 2024 or later.`),
  );

addEventListener("hashchange", () => route().catch(fail));
addEventListener("keydown", ({ key, target }) => key === "?" && !target.matches("input") && byId("keys").showModal());
route().catch(fail);
