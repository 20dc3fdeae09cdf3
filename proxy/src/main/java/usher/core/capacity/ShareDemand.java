package usher.core.capacity;

/** The seats that a replica's requests hold or wait for, at one moment. */
public record ShareDemand(double cheap, double costly) {}
