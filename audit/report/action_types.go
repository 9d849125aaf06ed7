package report

// GenerateTypes is [Generate] with the file of types, which that writes only where one is there already.
const GenerateTypes Verb = "the generation of the contract and its types" // the contract's file
