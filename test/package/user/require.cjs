require("./main-job.cjs")(require("quorlock"), JSON.parse(process.argv[2]));
