// What the server sends: see frame.go, site.go and internal/report/diff.

/**
 * @typedef {"failed" | "unhealthy" | "rejected" | "drafting" | "awaiting" | "unpublished" | "approved"
 *   | "applying" | "published" | "healthy" | "suspended"} State
 * @typedef {{name: string, target?: string, version: string, state: State, waiting?: boolean, wave?: number,
 *   labels: Record<string, string> | null}} Site
 * @typedef {{user: string, namespace: string, mayDecide: boolean}} Session
 * @typedef {{repo?: string, package?: string, revision?: string}} Place
 * @typedef {{reason: string, message: string, count: number, targets: string[]}} Failure
 * @typedef {{pending: number, awaitingApproval: number, scheduled: number, released: number}} Counts
 * @typedef {{wave: number, stopped?: boolean, until?: string}} Rollout
 * @typedef {{upstream: Place, reason: string, message: string, digest: string, counts: Counts,
 *   failures?: Failure[], rollout?: Rollout, waves: number, autoRollback: boolean}} SetView
 * @typedef {"Approve" | "Reject"} Verdict
 * @typedef {{name: string, decision: Verdict, approver: string, site?: string, selector?: string,
 *   comment?: string, time: string, message: string, open: boolean}} Decision
 * @typedef {{sets: {name: string, awaiting: number}[], name: string, set?: SetView, decisions?: Decision[],
 *   findings?: Findings[], sites?: Site[], gone?: string[], trouble?: string}} Frame
 *
 * @typedef {{distinct: number, samples: {text: string, sites: number, site: string}[]}} Value
 * @typedef {{op: string, kind: string, name: Value, field?: string, before?: Value, after?: Value, steps?: Value, more?: number,
 *   folded?: boolean, crd?: {breaking?: string[], harmless?: string[]}}} Change
 * @typedef {{objects: {kind: string, name: Value}[], changes: Change[]}} Shared
 * @typedef {{action: string, sites: string[], siteCount?: number, deletions?: boolean, also?: boolean, changes?: Change[],
 *   shared?: Shared[]}} Group
 * @typedef {{check: string, object: string, field?: string, policy?: string, message: string, file?: string, waiver?: string}} Finding
 * @typedef {{count: number, sites: string[], example: Finding, varies?: boolean}} FindingGroup
 * @typedef {{outcome: string, meaning: string, sites: number, groups: FindingGroup[], moreGroups?: number, notes?: string[]}} Findings
 * @typedef {{digest?: string, changed: number, changedSites?: number, severalPackages?: boolean, unchanged: number,
 *   warnings?: string[], groups?: Group[]}} Review
 *
 * @typedef {{commit: string, time: string, revision?: string, approvers?: string[], emergency?: boolean,
 *   rollback?: boolean, health?: string}} Publication
 * @typedef {{path: string, text: string, cut?: boolean}} SiteFile
 * @typedef {{name: string, labels?: Record<string, string>, upstream: Place, downstream: Place, message: string,
 *   health?: string, drift?: {author?: string, commit?: string}, warnings?: string[], history?: Publication[],
 *   findings?: Findings[], digest?: string, deletions?: boolean, action?: string, diff?: string, files?: SiteFile[], unread?: string}} SiteView
 */

export {};
