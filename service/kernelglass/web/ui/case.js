// The real case, and the changes that make a what-if of it. Each function returns a new state.
//
// `real` and `changes` map features to values. `blank` has the features that still hold the example's value: the first
// typing in one enters the real case, and goes on as long as it is the one being `typed`. Everything else is a change.
// `spare` keeps the part of a link that this version has no features for, since another version may have them.

const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const only = (values, test) => new Map([...values].filter(([name]) => test(name)));

/** `start` has the example's or the record's value of every feature. The rest is what a link or the history holds. */
export function openCase(start, { values = new Map(), changes = new Map(), blank = [] }) {
  const fits = (name) => start.has(name);
  const isSpare = (name) => !fits(name);
  const state = {
    real: new Map([...start, ...only(values, fits)]),
    changes: new Map(),
    blank: new Set([...start.keys()].filter((name) => !values.has(name) || blank.includes(name))),
    typed: null,
    spare: { values: only(values, isSpare), changes: only(changes, isSpare) },
  };
  return withChanges(state, changes);
}

/** What `openCase` takes to give this state again. */
export const savedCase = ({ real, changes, blank, spare }) => ({
  values: new Map([...real, ...spare.values]),
  changes: new Map([...changes, ...spare.changes]),
  blank: [...blank],
});

/** The values that the model is asked about. */
export const valuesOf = ({ real, changes }) => new Map([...real, ...changes]);

export const isExample = ({ real, blank }) => blank.size === real.size;

export const isBeingEntered = ({ changes, blank, typed }) => changes.size === 0 && (blank.size > 0 || typed !== null);

/** The real case is complete as it stands. */
export const entered = (state) => ({ ...state, blank: new Set(), typed: null });

/** A change ends the entering of a case, unless that has not begun. A value that equals the real one is no change. */
export function withChanges(state, values) {
  const all = new Map([...state.changes, ...values]);
  const changes = only(all, (name) => state.real.has(name) && !same(all.get(name), state.real.get(name)));
  const goesOn = changes.size === 0 || isExample(state);
  return { ...(goesOn ? state : entered(state)), changes };
}

export function withTyped(state, name, value) {
  const enters = state.changes.size === 0 && (state.blank.has(name) || state.typed === name);
  if (!enters) return withChanges(state, [[name, value]]);
  const blank = new Set([...state.blank].filter((each) => each !== name));
  return { ...state, real: new Map(state.real).set(name, value), blank, typed: name };
}

/** Another reading of what was typed takes its place, be that in the real case or in a change. */
export function withCorrected(state, name, value) {
  if (state.changes.has(name)) return withChanges(state, [[name, value]]);
  return { ...state, real: new Map(state.real).set(name, value), typed: state.changes.size === 0 ? name : null };
}

export const fieldLeft = (state) => ({ ...state, typed: null });

/** Values of the real case that the model refuses have yet to be entered. */
export function withRefused(state, names) {
  if (state.changes.size > 0) return state;
  return { ...state, blank: new Set([...state.blank, ...names.filter((name) => state.real.has(name))]) };
}

export const undone = (state, name) => ({ ...state, changes: only(state.changes, (each) => each !== name) });

export const allUndone = (state) => ({ ...state, changes: new Map(), spare: { ...state.spare, changes: new Map() } });

export const madeReal = (state) => entered({ ...allUndone(state), real: valuesOf(state) });

/** On a record, a question of the reader's own is a what-if too. */
export function isWhatIf({ state, record, k, target, rules }) {
  const hasOwnQuestion = [k, target, ...Object.values(rules ?? {})].some((own) => own != null);
  return state.changes.size > 0 || (Boolean(record) && hasOwnQuestion);
}
