// A model's tabs. The first is the workspace. Any other has `open(container, wish, go, signal)`, which fills the
// container and resolves to {card, wish}, with the wish that would open it again, or to null for a model that it
// does not fit.
import { h } from "./display/dom.js";
import { hasLabels, openReview } from "./examples/review.js";
import { openRecords } from "./records/list.js";

const TABS = [
  { tab: null, text: "Try a case" },
  { tab: "labels", text: "Labels", open: openReview, fits: hasLabels },
  { tab: "records", text: "Records", open: openRecords },
];

export const tabOf = (wish) => TABS.find(({ tab }) => tab === wish.tab) ?? TABS[0];

export const tabButtons = (card, wish, choose) =>
  TABS.filter(({ fits }) => fits?.(card) ?? true).map((each) =>
    h(
      "button",
      {
        "aria-current": each === tabOf(wish) && "page",
        onclick: () => choose({ model: wish.model, tab: each.tab }),
      },
      each.text,
    ),
  );
