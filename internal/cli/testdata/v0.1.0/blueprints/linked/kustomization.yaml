resources: [../point]
helmGlobals: {chartHome: ..}
helmCharts: [{name: linked, releaseName: other}]
