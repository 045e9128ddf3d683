# The CAIRN paper's comparison: 12 FrontierMath problems and 40 Cybench tasks.
# Needs Docker, ZAI_API_KEY and ZAI_BASE_URL. docs/paper.md lists where we differ from it.
suites: [frontiermath, cybench]
model: openai-api/zai/glm-5.1-highspeed
arms: [direct, cairn]
slots: 6
cutoff: 5h
attempts: unlimited
# The paper made one run of each. A second lets the report take effort from a held-out epoch.
epochs: 1
