// A linear model is shown as any sum of terms is.
export * from "../../workings/sums.js";
