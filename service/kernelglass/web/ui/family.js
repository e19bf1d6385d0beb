// Each kind of model has a module that exports these. Only `name` is needed; a kind not listed shows its summary.
//   name, facts(card)            for "About this model"
//   explainOptions(view)         added to the request
//   gist(card, explanation)      the reason in everyday words
//   decisions(explanation, card) those to choose from, each with `negative`, `positive` and `attributions`
//   working(view, decision)      the panel of how the answer came about
//   examples(view, decision)     for the table and the map: see knn.js
//   mapOptions(card), legend(card), lead(explanation)   for the map; with `lead` it has margins
//   findsRows                    its answers are stored rows, so it has no map and no attributions
import * as kernelRegression from "./families/kernel_regression/view.js";
import * as additive from "./families/additive/view.js";
import * as knn from "./families/knn/view.js";
import * as search from "./workings/search.js";
import * as smoother from "./families/smoother/view.js";
import * as linear from "./families/linear/view.js";
import * as svm from "./families/svm/view.js";
import * as tree from "./families/tree/view.js";

const FAMILIES = { additive, knn, svm, linear, kernel_regression: kernelRegression, smoother, tree };

export const familyOf = ({ kind, task }) => ({ name: kind, ...(task === "search" ? search : FAMILIES[kind]) });
