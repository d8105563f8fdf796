// What the server sends: see frame.go, row.go, decisions.go, site.go and internal/report/diff.

/**
 * @typedef {"failed" | "unhealthy" | "rejected" | "drafting" | "awaiting" | "unknown" | "approved"
 *   | "applying" | "published" | "healthy" | "suspended"} State
 * @typedef {{name: string, target?: string, folder?: string, inGit?: string, version?: string, labels: Record<string, string> | null,
 *   state: State, message?: string, failure?: string, pullRequest?: string, wave?: number, reached?: boolean, rolledBack?: boolean,
 *   waiting?: boolean, approvable?: boolean, deletes?: boolean, rejectable?: boolean, rejectedBy?: string}} Site
 * @typedef {{user: string, namespace: string, mayDecide: boolean}} Session
 * @typedef {{repo?: string, package?: string, revision?: string}} Place
 * @typedef {{reason: string, message: string, count: number, targets: string[]}} Failure
 * @typedef {{pending: number, awaitingApproval: number, scheduled: number, released: number}} Counts
 * @typedef {{wave: number, waves: number, stopped?: boolean, until?: string}} Rollout
 * @typedef {{upstream: Place, label: string, message: string, digest: string, counts: Counts,
 *   failures?: Failure[], rollout?: Rollout, autoRollback: boolean}} SetView
 * @typedef {"Approve" | "Reject"} Choice
 * @typedef {{kind: "PackageVariantSet" | "Hydration", name: string}} Subject
 * @typedef {{change?: string, site?: string, selector?: string, comment?: string, message?: string}} Decision
 * @typedef {{approver: string, decision: Choice, open: boolean, time: string, decisions: Decision[], more?: number,
 *   own?: string[]}} Stance
 * @typedef {{session?: Session, sets: {name: string, awaiting: number}[], name: string, set?: SetView, stances?: Stance[],
 *   findings?: Findings[], warnings?: string[], unit: string, sites?: Site[], gone?: string[], trouble?: string}} Frame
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
 *   comments?: string[], outOfTurn?: boolean, rollback?: boolean, health?: string}} Publication
 * @typedef {{path: string, text: string, cut?: boolean}} SiteFile
 * @typedef {{name: string, labels?: Record<string, string>, upstream: Place, downstream: Place, message: string,
 *   health?: string, drift?: {author?: string, commit?: string}, warnings?: string[], history?: Publication[],
 *   findings?: Findings[], waiting?: boolean, digest?: string, action?: string, diff?: string, files?: SiteFile[], unread?: string,
 *   packages?: SitePackage[]}} SiteView
 * @typedef {{name: string, set: string, folder: string, inGit?: string, state: Site["state"], message?: string}} SitePackage
 */

export {};
