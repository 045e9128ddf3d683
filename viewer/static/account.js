// One run's graph and sessions, and how they stood at any moment of it.

import { readAccount } from "./server.js";

export class Account {
  /** `earlier`, if that is still current. */
  static async of(run, earlier) {
    if (earlier?.version === run.version) return earlier;
    return new Account(await readAccount(run.file), run);
  }

  constructor(read, run) {
    Object.assign(this, read);
    this.version = run.version;
    this.seconds = Math.max(read.seconds, run.seconds);
    for (const session of this.sessions) if (!session.reason) session.end = this.seconds;
    this.nodes = new Map([...read.facts, ...read.intents].map((node) => [node.id, node]));
    this.parents = grouped(read.links, ([source, target]) => [target, source]);
    this.children = grouped(read.links, (link) => link);
    this.sessionsOn = grouped(this.sessions, (session) => [session.intent, session]);
    /** Changes whenever the drawing must be laid out again. */
    this.shape = `${this.nodes.size} ${read.links.length} ${this.parents("goal")}`;
  }

  session(id) {
    return this.sessions.find((each) => each.session === id);
  }

  /** The session that worked on a node, or else the one that made it. Any was given the task. */
  sessionBehind(node) {
    if (node.id === "origin") return this.sessions[0];
    const last = this.sessionsOn(node.id).at(-1);
    return last ?? this.session(node.session ?? node.creator);
  }

  /** The ids of a node and of all that it rests on. */
  ancestry(id) {
    const found = new Set([id]);
    for (const each of found) for (const parent of this.parents(each)) found.add(parent);
    return found;
  }

  /** Finds ids and text. `is:dropped`, `is:open` and so on find the intents in that state. */
  search(query) {
    const terms = query.toLowerCase().split(/\s+/);
    return [...this.nodes.values()].filter((node) => {
      const text = `${node.id} is:${node.kind} is:${node.state} ${node.description}`.toLowerCase();
      return terms.every((term) => text.includes(term));
    });
  }

  /** An intent's state, `published`, `origin`, `goal`, or `future`. The latest moment is Infinity. */
  stateAt(node, moment) {
    if (node.created_at > moment) return "future";
    if (node.kind === "fact") return node.intent ? "published" : node.id;
    if ((node.dropped_at ?? node.concluded_at ?? Infinity) <= moment) return node.state;
    const held = this.sessionsOn(node.id).some((session) => isWorking(session, moment));
    return held ? "held" : "open";
  }

  tokensAt(moment) {
    return this.spending.findLast(([at]) => at <= moment)?.[1] ?? 0;
  }

  workingAt(moment) {
    return this.sessions.filter((session) => isWorking(session, moment));
  }
}

const isWorking = ({ start, end, reason }, moment) => start <= moment && (moment < end || !reason);

/** A function from a key to its values, given how to make a [key, value] of each item. */
function grouped(items, entry) {
  const groups = new Map();
  for (const [key, value] of items.map(entry)) {
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(value);
  }
  return (key) => groups.get(key) ?? [];
}
