import * as quorlock from "quorlock";
import mainJob from "./main-job.cjs";

mainJob(quorlock, JSON.parse(process.argv[2]));
