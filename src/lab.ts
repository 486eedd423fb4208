export {
  analyzeQuorums,
  cyclicBase,
  MAX_VOTERS,
  parseQuorumTable,
  type QuorumAnalysis,
  type QuorumKind,
  type QuorumSystem,
  quorumSystem,
} from "./quorum/index.js";
