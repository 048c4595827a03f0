"""Fuzz the prover: whatever it proves must give the same answer when the data is rewound and the SQL run again."""
