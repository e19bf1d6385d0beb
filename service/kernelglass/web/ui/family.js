// Each kind of model has a view.js in its folder that exports these. Only `name` is needed.
//   name, facts(card)            for "About this model"
//   explainOptions(view)         added to the request
//   decisions(explanation, card) those to choose from, each with `negative`, `positive` and `attributions`
//   working(view, decision)      the panel of how the answer came about
//   examples(view, decision)     for the table and the map: see families/knn/view.js
//   mapOptions(card), legend(card), lead(explanation)   for the map; with `lead` it has margins
//   findsRows                    its answers are stored rows, so it has no map and no attributions
import * as search from "./workings/search.js";

/** If the view cannot be fetched, the page still shows the answer and its summary. */
export async function familyOf({ kind, task }) {
  const view = task === "search" ? search : await import(`./families/${kind}/view.js`).catch(() => ({}));
  return { name: kind, ...view };
}
